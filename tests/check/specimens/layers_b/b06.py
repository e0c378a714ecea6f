import numpy as np


class Vrstva:
    def __init__(self, vstupy, vystupy):
        self.W = np.random.randn(vystupy, vstupy)
        self.b = np.zeros(vystupy)

    def forward(self, X):
        # X má tvar (vstupy, počet vzorků)
        self.X = X
        return self.W @ X + self.b

    def backward(self, dZ):
        self.dW = dZ @ self.X.T
        self.db = dZ.sum(axis=1)
        return self.W.T @ dZ


v = Vrstva(2, 4)
print(v.forward(np.array([[0, 0, 1, 1], [0, 1, 0, 1]])))
