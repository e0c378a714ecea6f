import numpy as np


class Sigmoide:
    def avanti(self, ingresso):
        self.memoria = ingresso
        return 1 / (1 + np.exp(-ingresso))

    def indietro(self, errore, learning_rate):
        return errore * self.memoria * (1 - self.memoria)
