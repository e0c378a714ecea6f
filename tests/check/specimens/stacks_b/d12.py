import numpy as np


EPSILON = 1e-8

class BCE:
    @staticmethod
    def forward(a, y):
        return -np.mean(y * np.log(a + EPSILON) + (1 - y) * np.log(1 - a + EPSILON))

    @staticmethod
    def backward(a, y):
        return ((1 - y) / (1 - a + EPSILON) - y / (a + EPSILON)) / a.size
