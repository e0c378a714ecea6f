import numpy as np


class LekkendeReLU:
    helling = 0.01

    def vooruit(self, invoer):
        self.positief = invoer > 0
        return np.where(self.positief, invoer, self.helling * invoer)

    def achteruit(self, fout):
        return np.where(self.positief, fout, 0.1 * fout)
