import numpy as np


class FastReLU:
    def __repr__(self):
        return "FastReLU()"

    def evaluate(self, signal):
        self.active = signal > 0
        return np.maximum(signal, 0, out=signal)

    def propagate_error(self, error):
        return error * self.active
