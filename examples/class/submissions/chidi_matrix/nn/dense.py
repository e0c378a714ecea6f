import numpy as np


class Dense:
    """Each column of A is one sample."""

    def __init__(self, n_in, n_out):
        self.params = {"W": np.random.randn(n_out, n_in) * 0.01, "b": np.zeros((n_out, 1))}
        self.grads = {}

    def forward(self, A):
        self.A = A
        return np.dot(self.params["W"], A) + self.params["b"]

    def backward(self, dZ):
        self.grads["W"] = np.dot(dZ, self.A.T)
        self.grads["b"] = np.sum(dZ, axis=1, keepdims=True)
        return np.dot(self.params["W"].T, dZ)
