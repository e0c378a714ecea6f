import numpy as np
from scratchnet_base import Block


class TanH(Block):
    def forward(self, x):
        self.cache["y"] = 2 / (1 + np.exp(-2 * x)) - 1
        return self.cache["y"]

    def backward(self, grad):
        return grad - grad * np.square(self.cache["y"])
