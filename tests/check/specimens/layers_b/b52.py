import numpy as np


class TanhKerros:
    __slots__ = ("muisti",)

    def eteenpain(self, syote):
        self.muisti = syote
        return np.tanh(syote)

    def taaksepain(self, virhe):
        return (1 - np.power(self.muisti, 2)) * virhe
