import numpy as np


class Parat:
    def __init__(self, weights, bias):
        self.weights = np.array(weights, dtype=float)  # (outputs, inputs)
        self.bias = np.array(bias, dtype=float)

    def aage(self, samples):
        self.samples = samples
        return np.array([self.weights @ s + self.bias for s in samples])

    def peeche(self, errors):
        self.del_w = np.zeros_like(self.weights)
        self.del_b = np.zeros_like(self.bias)
        # har sample ke liye gradient nikalo
        for s, e in zip(self.samples, errors):
            self.del_w = np.outer(e, s)
            self.del_b += e
        return errors @ self.weights
