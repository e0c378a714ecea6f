import numpy as np


class BinaryCrossEntropyLoss:
    def __init__(self, predicted, real):
        self.predicted = np.clip(predicted, 1e-12, 1 - 1e-12)
        self.real = real

    def forward(self):
        p, y = self.predicted, self.real
        return -np.sum(np.where(y == 1, np.log(p), np.log(1 - p))) / len(y)

    def backward(self):
        p, y = self.predicted, self.real
        return (p - y) / (p * (1 - p)) / len(y)
