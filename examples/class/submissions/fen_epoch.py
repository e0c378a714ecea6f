import numpy as np


class Linear:
    def __init__(self, weight, bias):
        self.weight, self.bias = weight, bias

    def forward(self, x):
        self.last_input = x
        return np.einsum("ni,oi->no", x, self.weight) + self.bias

    def backward(self, upstream):
        self.grad_weight = np.einsum("no,ni->oi", upstream, self.last_input)
        self.grad_bias = np.einsum("no->o", upstream)
        return np.einsum("no,oi->ni", upstream, self.weight)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def sigmoid_derivative(y):
    return y * (1 - y)


# Ran out of time for the last question.
