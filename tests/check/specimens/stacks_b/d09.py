import numpy as np


class Criterion(object):
    def __init__(self):
        self.logits = self.labels = self.loss = None

    def __call__(self, x, y):
        return self.forward(x, y)

class SoftmaxCrossEntropy(Criterion):
    def forward(self, x, y):
        """x, y: (batch size, classes). Returns (batch size,)."""
        self.logits, self.labels = x, y
        a = x.max(axis=1, keepdims=True)
        self.log_sm = x - a - np.log(np.exp(x - a).sum(axis=1, keepdims=True))
        self.loss = -(y * self.log_sm).sum(axis=1)
        return self.loss

    def derivative(self):
        return np.exp(self.log_sm) - self.labels
