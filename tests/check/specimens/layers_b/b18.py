import numpy as np


class GeluApprossimata:
    A, B = np.sqrt(2 / np.pi), 0.044715

    def forward(self, x):
        self.salvati = x, np.tanh(self.A * (x + self.B * x ** 3))
        return x / 2 * (1 + self.salvati[1])

    def backward(self, grad_uscita):
        x, t = self.salvati
        du = self.A * (1 + 3 * self.B * x ** 2)
        return grad_uscita * (1 + t + x * (1 + t ** 2) * du) / 2
