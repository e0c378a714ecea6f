import numpy as np


class MSE:
    def __call__(self, output, target):
        output -= target
        self.error = output
        return float(np.mean(self.error ** 2))

    def grad(self):
        return 2.0 * self.error / self.error.size
