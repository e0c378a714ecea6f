import numpy as np


class ApproxGelu:
    k = (2 / np.pi) ** 0.5

    def _inner(self, x):
        return np.tanh(self.k * x * (1 + 0.044715 * x ** 2))

    def forward_pass(self, X):
        self.layer_input = X
        return X * (1 + self._inner(X)) / 2

    def backward_pass(self, accum_grad):
        X = self.layer_input
        t = self._inner(X)
        local = (1 + t) / 2 + X * (1 - t ** 2) * self.k * (1 + 0.134145 * X ** 2) / 2
        return local
