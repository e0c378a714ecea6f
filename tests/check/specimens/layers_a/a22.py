import numpy as np


class BinaryStep:
    def __call__(self, z):
        return np.heaviside(z, 0.5)

    def gradient(self, z):
        return np.zeros(np.shape(z))
