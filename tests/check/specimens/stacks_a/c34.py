import numpy as np


class BinaryCrossEntropy:
    eps = 1e-12

    def forward(self, y_hat, y):
        self.y_hat = np.clip(y_hat, self.eps, 1 - self.eps)
        self.y = y
        return -np.mean(y * np.log(self.y_hat) + (1 - y) * np.log(1 - self.y_hat))

    def backward(self):
        return -(self.y / self.y_hat + (1 - self.y) / (1 - self.y_hat)) / self.y.size

def accuracy(y_hat, y):
    return np.mean((y_hat > 0.5) == y)
