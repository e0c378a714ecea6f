import numpy as np


class SiLUActivation:
    def __init__(self):
        self.z = None

    def run(self, z):
        if self.z is None:
            self.z = z
        return z / (1 + np.exp(-z))

    def run_backward(self, dL_da):
        s = 1 / (1 + np.exp(-self.z))
        return dL_da * s * (1 + self.z - self.z * s)
