import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-z))

def sigmoid_prime(z):
    return sigmoid(z) * (1 - sigmoid(z))

class SigmoidLayer:
    def __init__(self, n_in, n_out):
        self.W = np.random.randn(n_in, n_out) / np.sqrt(n_in)
        self.b = np.zeros(n_out)

    def forward(self, x):
        self.x = x
        self.z = x @ self.W + self.b
        self.a = sigmoid(self.z)
        return self.a

    def backward(self, da):
        dz = da * sigmoid_prime(self.a)
        self.dW = self.x.T @ dz
        self.db = dz.sum(0)
        return dz @ self.W.T
