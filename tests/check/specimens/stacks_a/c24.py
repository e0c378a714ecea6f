import numpy as np


class DenseTanh:
    def __init__(self, input_size, output_size):
        self.weights = np.random.rand(input_size, output_size) - 0.5
        self.bias = np.random.rand(1, output_size) - 0.5

    def forward(self, input_data):
        self.input = input_data
        self.output = np.tanh(input_data @ self.weights + self.bias)
        return self.output

    def backward(self, output_error, learning_rate):
        delta = output_error * (1 - self.output ** 2)
        input_error = delta @ self.weights.T
        self.weights -= learning_rate * self.input.T @ delta
        self.bias -= learning_rate * delta.sum(axis=0, keepdims=True)
        return input_error
