import numpy as np


class Tensor:
    def __init__(self, data):
        self.data = data
        self.grad = np.zeros(data.shape)


class LazyLinear:
    def __init__(self, out_features):
        self.out_features = out_features
        self.W = self.b = None

    def forward(self, x):
        if self.W is None:
            self.W = Tensor(np.random.randn(x.shape[1], self.out_features) / np.sqrt(x.shape[1]))
            self.b = Tensor(np.zeros(self.out_features))
        self.x = x
        return x @ self.W.data + self.b.data

    def backward(self, d_y):
        self.W.grad += self.x.T @ d_y
        self.b.grad += d_y.sum(0)
        return d_y @ self.W.data.T

    def step(self, lr):
        for p in (self.W, self.b):
            p.data -= lr * p.grad
            p.grad[:] = 0
