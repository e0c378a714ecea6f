from scipy.special import expit
import numpy as np


class SigmoidBCE:
    def forward(self, z, y):
        self.p, self.y = expit(z), y
        return np.mean(y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z))

    def backward(self):
        dz = (self.p - self.y) * self.p * (1 - self.p)
        return dz / dz.size
