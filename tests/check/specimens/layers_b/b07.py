import numpy as np
from scipy.special import erf


class GELU:
    def __init__(self, approximate=False):
        self.approximate = approximate

    def fn(self, z):
        if self.approximate:
            return z / (1 + np.exp(-1.702 * z))
        return 0.5 * z * (1 + erf(z * 0.7071067811865476))

    def grad(self, z):
        if self.approximate:
            s = 1 / (1 + np.exp(-1.702 * z))
            return s + 1.702 * z * s * (1 - s)
        return 0.5 * (1 + erf(z * 0.7071067811865476)) + z * np.exp(-0.5 * z * z) * 0.3989422804014327
