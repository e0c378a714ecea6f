import math

import numpy as np


class LinearLayer:
    def __init__(self, n_in, n_out):
        self.w = np.random.randn(n_out, n_in) * 0.1
        self.b = np.zeros(n_out)

    def forward(self, xs):
        self.xs = xs  # 反向传播时要用
        return np.array([self.w @ x + self.b for x in xs])

    def backward(self, grads):
        self.dw, self.db = np.zeros_like(self.w), np.zeros_like(self.b)
        for x, g in zip(self.xs, grads):  # 对每个样本求和
            self.dw += np.outer(g, x)
            self.db += g
        return np.array([self.w.T @ g for g in grads])


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def sigmoid_grad(x):
    return sigmoid(x) * sigmoid(-x)


erf = np.vectorize(math.erf)


def gelu(x):
    return x * (1 + erf(x / math.sqrt(2))) / 2


def gelu_grad(x):
    return (1 + erf(x / math.sqrt(2))) / 2
