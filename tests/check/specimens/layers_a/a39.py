import numpy as np


class LopSwish:
    def lan_truyen_tien(self, x):
        self.x = x
        self.s = 1 / (1 + np.exp(-x))
        return x * self.s

    def lan_truyen_nguoc(self, dao_ham):
        return dao_ham * (self.s - self.x * self.s * (1 - self.s))
