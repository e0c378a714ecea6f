import numpy as np


def pochodna_tanh(x):
    return 1.0 - np.tanh(x) ** 2


class WarstwaTanh:
    def w_przod(self, wejscie):
        self.wyjscie = np.tanh(wejscie)
        return self.wyjscie

    def wstecz(self, blad):
        return blad * pochodna_tanh(self.wyjscie)
