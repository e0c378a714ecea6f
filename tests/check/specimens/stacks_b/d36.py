import numpy as np


class Layer:
    def __init__(self, nin, nout, nonlin=True):
        self.W, self.b = np.random.uniform(-1, 1, (nin, nout)), np.zeros(nout)
        self.nonlin = nonlin

    def forward(self, x):
        z = x @ self.W + self.b
        self.x, self.out = x, np.tanh(z) if self.nonlin else z
        return self.out

    def backward(self, g):
        if self.nonlin:
            g = g * (1 - self.out ** 2)
        self.dW, self.db = self.x.T @ g, g.sum(0)
        return g @ self.W.T

class Network:
    """tanh between layers, linear output"""
    def __init__(self, sizes):
        n = len(sizes) - 1
        self.layers = [Layer(sizes[i], sizes[i + 1], nonlin=i != n) for i in range(n)]

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, g):
        for layer in reversed(self.layers):
            g = layer.backward(g)
        return g
