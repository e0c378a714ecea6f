import numpy as np


class SigmoidGate:
    cache = {}

    def forward(self, z):
        self.cache["a"] = 1.0 / (1.0 + np.exp(-z))
        return self.cache["a"]

    def backward(self, dz):
        a = self.cache["a"]
        return a * (1.0 - a) * dz
