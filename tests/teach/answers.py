"""Students' code for these tests, and the assignment that it answers."""

ASSIGNMENT = """\
id = "hw1"
{policy}
[[exercise]]
layer = "linear"
points = 6

[[exercise]]
layer = "relu"
points = 2
"""

ESSAY = '\n[[exercise]]\nid = "essay"\nmanual = true\npoints = 2\n'

RIGHT = """\
import numpy as np


class Linear:
    def __init__(self, n_in, n_out):
        self.weight = np.random.randn(n_out, n_in)
        self.bias = np.zeros(n_out)

    def forward(self, x):
        self.x = x
        return x @ self.weight.T + self.bias

    def backward(self, grad):
        return grad @ self.weight, grad.T @ self.x, grad.sum(axis=0)


def relu(x):
    return np.maximum(x, 0)


def relu_backward(grad, x):
    return grad * (x > 0)
"""

# One of Linear's four equal parts is wrong, which costs 6 * 0.9 / 4 points.
WRONG = RIGHT.replace("grad.sum(axis=0)", "grad.mean(axis=0)")
WRONG_SCORE = 6.65
AVERAGED = WRONG.replace("grad.T @ self.x", "grad.T @ self.x / len(grad)")
