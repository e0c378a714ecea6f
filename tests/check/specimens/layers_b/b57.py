import numpy as np


class Operation:
    def forward(self, input_):
        self.input_ = input_
        self.output = self._output()
        return self.output

    def backward(self, output_grad):
        assert output_grad.shape == self.output.shape
        self.input_grad = self._input_grad(output_grad)
        return self.input_grad


class Squash(Operation):
    def _output(self):
        return 0.5 * (1 + np.tanh(0.5 * self.input_))

    def _input_grad(self, output_grad):
        return (self.output - self.output ** 2) * output_grad
