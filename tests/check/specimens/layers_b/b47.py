import numpy as np


class Sigmoida:
    @classmethod
    def wartosc(cls, x):
        return np.exp(x) / (1 + np.exp(x))

    @classmethod
    def pochodna(cls, x):
        s = cls.wartosc(x)
        return s - s * s
