import numpy as np


class MLP:
    """ReLU hidden layers, raw scores out."""
    def __init__(self, sizes):
        self.weights = [np.random.randn(a, b) * 0.3 for a, b in zip(sizes, sizes[1:])]
        self.biases = [np.zeros(b) for b in sizes[1:]]

    def forward(self, x):
        self.acts = [x]
        for i, (W, b) in enumerate(zip(self.weights, self.biases)):
            x = x @ W + b
            if i < len(self.weights):
                x = np.maximum(x, 0)
            self.acts.append(x)
        return x

    def backward(self, grad):
        self.grad_w, self.grad_b = [], []
        for i in reversed(range(len(self.weights))):
            self.grad_w.insert(0, self.acts[i].T @ grad)
            self.grad_b.insert(0, grad.sum(0))
            grad = grad @ self.weights[i].T
            if i > 0:
                grad = grad * (self.acts[i] > 0)
        return grad
