import numpy as np


class CrossEntropyLoss:
    def forward(self, A, Y):
        self.Y = Y
        self.N = A.shape[0]
        A = A - A.max(axis=1, keepdims=True)
        log_s = A - np.log(np.exp(A).sum(axis=1, keepdims=True))
        self.softmax = np.exp(log_s)
        return np.sum(-Y * log_s) / self.N

    def backward(self):
        return self.softmax - self.Y
