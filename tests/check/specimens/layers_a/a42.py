import numpy as np


class CapaDensa:
    def __init__(self, n_entradas, n_neuronas):
        # la última fila es el sesgo
        self.pesos = np.random.rand(n_entradas + 1, n_neuronas) * 2 - 1

    def propagar(self, entradas):
        unos = np.ones((entradas.shape[0], 1))
        self.entradas = np.hstack([entradas, unos])
        return self.entradas.dot(self.pesos)

    def retropropagar(self, error, tasa_aprendizaje):
        error_anterior = error.dot(self.pesos[:-1].T)
        self.pesos = self.pesos - tasa_aprendizaje * self.entradas.T.dot(error)
        return error_anterior
