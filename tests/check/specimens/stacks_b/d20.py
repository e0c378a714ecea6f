import numpy as np


def log_softmax(X):
    X = X - X.max(axis=1, keepdims=True)
    return X - np.log(np.exp(X).sum(axis=1, keepdims=True))

class CrossEntropy:
    def forward(self, logits, y):
        self.logp, self.y = log_softmax(logits), y
        return -self.logp[list(range(len(y))), y].mean()

    def backward(self):
        grad = np.exp(self.logp)
        grad[:, self.y] -= 1
        return grad / len(grad)
