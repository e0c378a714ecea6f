import numpy as np


class SoftMax:
    """Z has shape (classes, m)."""

    def forward(self, Z):
        E = np.exp(Z - Z.max(axis=0))
        self.A = E / E.sum(axis=0)
        return self.A

    def backward(self, dA):
        cols = []
        for a, d in zip(self.A.T, dA.T):
            cols.append((np.diag(a) - np.outer(a, a)) @ d)
        return np.stack(cols, axis=1)


def cross_entropy(A, Y):
    return -np.sum(Y * np.log(A + 1e-12)) / Y.shape[1]
