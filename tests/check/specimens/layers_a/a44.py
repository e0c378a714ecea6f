import numpy as np
from minigrad_core import Module, Parameter


class Linear(Module):
    def __init__(self, fan_in, fan_out, bias=True):
        bound = fan_in ** -0.5
        self.weight = Parameter(np.random.uniform(-bound, bound, (fan_out, fan_in)))
        self.bias = Parameter(np.zeros(fan_out)) if bias else None

    def forward(self, x):
        self._x = x
        out = x @ self.weight.value.T
        return out if self.bias is None else out + self.bias.value

    def backward(self, dout):
        self.weight.grad += dout.T @ self._x
        if self.bias is not None:
            self.bias.grad += dout.sum(0)
        return dout @ self.weight.value
