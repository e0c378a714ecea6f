import numpy as np

C = np.sqrt(2 / np.pi)


class FullyConnected:
    def __init__(self, input_dim, output_dim):
        self.weights = np.random.randn(input_dim, output_dim) / np.sqrt(input_dim)
        self.bias = np.zeros((1, output_dim))

    def __call__(self, inputs):
        self.inputs = inputs
        return inputs.dot(self.weights) + self.bias

    def backward(self, delta):
        return delta.dot(self.weights.T), self.inputs.T.dot(delta), delta.mean(axis=0, keepdims=True)


class Sigmoid:
    def __call__(self, inputs):
        self.out = 1.0 / (1.0 + np.exp(-inputs))
        return self.out

    def backward(self, delta):
        return delta * (self.out - self.out**2)


class Gelu:
    def __call__(self, inputs):
        self.x = inputs
        self.t = np.tanh(C * (inputs + 0.044715 * inputs**3))
        return 0.5 * inputs * (1 + self.t)

    def backward(self, delta):
        inner = C * (1 + 3 * 0.044715 * self.x**2)
        return delta * 0.5 * (1 + self.t + self.x * (1 - self.t**2) * inner)
