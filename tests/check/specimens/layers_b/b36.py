import numpy as np


class StratLeaky:
    def __init__(self, panta=0.01):
        self.panta = panta

    def inainte(self, x):
        self.x = x
        return np.where(x > 0, x, x * self.panta)

    def inapoi(self, x):
        return np.where(x > 0, x, x * self.panta)
