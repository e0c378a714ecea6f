import numpy as np


class HiddenLayer:
    def __init__(self, input_units, output_units):
        self.weights = np.random.randn(input_units, output_units) * 0.01
        self.biases = np.zeros(output_units)

    def predict(self, batch):
        self.batch = batch
        return batch @ self.weights + self.biases

    def learn(self, grad_output, eta=0.1):
        grad_input = grad_output @ self.weights.T
        self.weights = self.weights - eta * (self.batch.T @ grad_output) / len(self.batch)
        self.biases = self.biases - eta * grad_output.mean(axis=0)
        return grad_input
