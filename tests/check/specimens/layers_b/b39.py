import numpy as np


class Softmax:
    def forward(self, column):
        tmp = np.exp(column - column.max())
        self.output = tmp / tmp.sum()
        return self.output

    def backward(self, output_gradient, learning_rate=None):
        n = self.output.size
        M = np.tile(self.output, n)
        return np.dot(M * (np.identity(n) - M.T), output_gradient)
