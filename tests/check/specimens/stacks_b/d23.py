from scipy.special import expit
import numpy as np


class LinearSiLU:
    def __init__(self, fan_in, fan_out):
        self.w = np.random.default_rng(0).normal(size=(fan_in, fan_out)) * fan_in ** -0.5
        self.b = np.zeros(fan_out)

    def forward(self, x):
        z = x @ self.w + self.b
        self.cache = (x, z)
        return z * expit(z)

    def backward(self, dout):
        x, z = self.cache
        s = expit(z)
        dz = dout * s * (1 + z * (1 - s))
        return dz @ self.w.T, x.T @ dz, dz.sum(0)
