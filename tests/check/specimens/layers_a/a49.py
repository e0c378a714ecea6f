import numpy as np


class SGD:
    def __init__(self, lr=0.01):
        self.lr = lr

    def update(self, layer):
        layer.W -= self.lr * layer.dW
        layer.B -= self.lr * layer.dB
        return layer


class FC:
    def __init__(self, n_nodes1, n_nodes2, optimizer):
        self.optimizer = optimizer
        self.W = 0.01 * np.random.randn(n_nodes1, n_nodes2)
        self.B = 0.01 * np.random.randn(n_nodes2)

    def forward(self, X):
        self.Z = X
        return X @ self.W + self.B

    def backward(self, dA):
        self.dB = np.sum(dA, axis=0)
        self.dW = self.Z.T @ dA
        dZ = dA @ self.W.T
        self.optimizer.update(self)
        return dZ
