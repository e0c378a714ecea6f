import numpy as np
from scratchnet_base import Block
from weight_init_helpers import glorot


class Projection(Block):
    def __init__(self, *, d_in, d_out):
        super().__init__()
        self.weights["W"] = glorot(d_in, d_out)
        self.weights["b"] = np.zeros((1, d_out))

    def forward(self, x):
        self.cache["x"] = x
        return x @ self.weights["W"] + self.weights["b"]

    def backward(self, grad):
        self.gradients["W"] = np.tensordot(self.cache["x"], grad, axes=(0, 0))
        self.gradients["b"] = np.ones((1, len(grad))) @ grad
        return grad @ self.weights["W"].T
