import numpy as np


def hardlim(n):
    return (np.asarray(n) >= 0).astype(int)


class Perceptron:
    def __init__(self, size):
        self.w = np.zeros(size + 1)

    def fit(self, X, t, epochs=10):
        for _ in range(epochs):
            for p, target in zip(X, t):
                p = np.append(p, 1)
                self.w += (target - hardlim(self.w @ p)) * p
        return self


print(Perceptron(2).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1]).w)
