import numpy as np


class CamadaLinear:
    def __init__(self, entradas, saidas):
        self.W = np.random.randn(entradas, saidas) * np.sqrt(1 / entradas)
        self.b = np.zeros(saidas)
        self.memoria = {}

    def __call__(self, x):
        self.memoria.setdefault("x", x)
        return x @ self.W + self.b

    def gradiente(self, delta):
        return {"x": delta @ self.W.T, "W": self.memoria["x"].T @ delta, "b": delta.sum(0)}
