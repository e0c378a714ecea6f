import numpy as np


class Param:
    def __init__(self, value):
        self.value = value
        self.grad = None

    def add_grad(self, g):
        self.grad = g if self.grad is None else self.grad + g


class FullyConnectedLayer:
    def __init__(self, n_input, n_output):
        self.W = Param(0.001 * np.random.randn(n_input, n_output))
        self.B = Param(0.001 * np.random.randn(1, n_output))

    def forward(self, X):
        self.X = X
        return X.dot(self.W.value) + self.B.value

    def backward(self, d_out):
        self.W.add_grad(self.X.T.dot(d_out))
        self.B.add_grad(d_out.sum(axis=0, keepdims=True))
        return d_out.dot(self.W.value.T)

    def params(self):
        return {"W": self.W, "B": self.B}
