import numpy as np


class TanhLayer:
    def __init__(self, n_in, n_out):
        bound = np.sqrt(6 / (n_in + n_out))
        self.W = np.random.uniform(-bound, bound, (n_in, n_out))
        self.b = np.zeros(n_out)

    def forward(self, x):
        self.x, self.y = x, np.tanh(x @ self.W + self.b)
        return self.y

    def backward(self, grad_out):
        delta = grad_out * (1 - self.y ** 2)
        self.grad_W = self.x.T @ delta
        self.grad_b = delta.sum(0)
        return grad_out @ self.W.T
