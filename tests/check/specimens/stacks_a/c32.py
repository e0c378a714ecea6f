import numpy as np


class LinearLeakyReLU:
    def __init__(self, in_features, out_features, negative_slope=0.01):
        self.weight = np.random.uniform(-0.5, 0.5, (out_features, in_features))
        self.bias = np.zeros(out_features)
        self.negative_slope = negative_slope
        self.zero_grad()

    def zero_grad(self):
        self.weight_grad = np.zeros_like(self.weight)
        self.bias_grad = np.zeros_like(self.bias)

    def forward(self, x):
        z = x @ self.weight.T + self.bias
        self._x, self._slope = x, np.where(z > 0, 1.0, self.negative_slope)
        return z * self._slope

    def backward(self, grad_output):
        dz = grad_output * self._slope
        self.weight_grad += dz.T @ self._x
        self.bias_grad += dz.sum(0)
        return dz @ self.weight
