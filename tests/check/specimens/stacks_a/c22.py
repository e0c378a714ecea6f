import numpy as np


class Loss:
    def calculate(self, output, y):
        return np.mean(self.forward(output, y))

class Loss_MeanSquaredError(Loss):
    def forward(self, y_pred, y_true):
        return np.mean((y_true - y_pred) ** 2, axis=-1)

    def backward(self, dvalues, y_true):
        samples = len(dvalues)
        self.dinputs = -2 * (y_true - dvalues)
        self.dinputs = self.dinputs / samples
