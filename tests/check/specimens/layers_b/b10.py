import numpy as np


class Activation_Step:
    def forward(self, inputs):
        self.output = 1.0 * (inputs > 0)

    def backward(self, dvalues):
        self.dinputs = np.zeros_like(dvalues)
