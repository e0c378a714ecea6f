import numpy as np
from minigrad_core import Module


class Logistic(Module):
    def forward(self, x):
        e = np.exp(-np.abs(x))
        self.saved = np.where(x >= 0, 1, e) / (1 + e)
        return self.saved

    def backward(self, dout):
        return self.saved * (1 - self.saved) * dout
