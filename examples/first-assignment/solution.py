"""The instructor's solution. Do not hand it out."""

import numpy as np
from scipy.special import erf


class Linear:
    def __init__(self, in_features, out_features):
        self.weight = np.random.randn(out_features, in_features) * np.sqrt(2 / (in_features + out_features))
        self.bias = np.zeros(out_features)

    def forward(self, x):
        self.x = x
        return x @ self.weight.T + self.bias

    def backward(self, grad_output):
        return grad_output @ self.weight, grad_output.T @ self.x, grad_output.sum(axis=0)


class Sigmoid:
    def forward(self, x):
        self.y = 1 / (1 + np.exp(-x))
        return self.y

    def backward(self, grad_output):
        return grad_output * self.y * (1 - self.y)


class Tanh:
    def forward(self, x):
        self.y = np.tanh(x)
        return self.y

    def backward(self, grad_output):
        return grad_output * (1 - self.y**2)


class ReLU:
    def forward(self, x):
        self.x = x
        return np.maximum(x, 0)

    def backward(self, grad_output):
        return grad_output * (self.x > 0)


class GELU:
    def forward(self, x):
        self.x = x
        self.cdf = (1 + erf(x / np.sqrt(2))) / 2
        return x * self.cdf

    def backward(self, grad_output):
        density = np.exp(-(self.x**2) / 2) / np.sqrt(2 * np.pi)
        return grad_output * (self.cdf + self.x * density)


class MSE:
    def forward(self, prediction, target):
        self.error = prediction - target
        return np.mean(self.error**2)

    def backward(self):
        return 2 * self.error / self.error.size


class CrossEntropy:
    def forward(self, prediction, target):
        shifted = prediction - prediction.max(axis=1, keepdims=True)
        self.log_p = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
        self.target = target
        return -np.sum(target * self.log_p) / len(target)

    def backward(self):
        return (np.exp(self.log_p) - self.target) / len(self.target)


class Network:
    def __init__(self):
        self.first, self.activation, self.second = Linear(4, 5), ReLU(), Linear(5, 3)

    def forward(self, x):
        return self.second.forward(self.activation.forward(self.first.forward(x)))

    def backward(self, grad_output):
        grad, self.grad_weight2, self.grad_bias2 = self.second.backward(grad_output)
        grad, self.grad_weight1, self.grad_bias1 = self.first.backward(self.activation.backward(grad))
        return grad
