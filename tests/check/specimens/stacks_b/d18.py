import numpy as np


ACTIVATIONS = {
    "relu": (lambda z: np.maximum(z, 0), lambda a: a > 0),
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda a: a * (1 - a)),
    "tanh": (np.tanh, lambda a: 1 - a * a),
}

class Dense:
    def __init__(self, input_dim, units, activation="relu"):
        self.W = np.random.randn(input_dim, units) * 0.1
        self.b = np.zeros((1, units))
        self.f, self.df = ACTIVATIONS[activation]

    def forward(self, X):
        self.X = X
        self.A = self.f(X @ self.W + self.b)
        return self.A

    def backward(self, dA):
        dZ = dA * self.df(self.A)
        self.dW, self.db = self.X.T @ dZ, dZ.sum(axis=0, keepdims=True)
        return dZ @ self.W.T
