import numpy as np


class Dropout:
    def __init__(self, p=0.5):
        self.p = p

    def forward(self, x):
        self.mask = (np.random.rand(*x.shape) > self.p) / (1 - self.p)
        return x * self.mask

    def backward(self, g):
        return g * self.mask


class MatMulAdd:
    def __init__(self, rows, cols):
        self.M = np.random.randn(rows, cols) * 0.1
        self.c = np.zeros(cols)
        self.seen = []

    def forward(self, x):
        self.seen.append(x)
        return x @ self.M + self.c

    def backward(self, g):
        self.M_grad = self.seen[0].T @ g
        self.c_grad = g.sum(0)
        return g @ self.M.T
