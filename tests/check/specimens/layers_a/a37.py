import numpy as np


def nonlin(x, deriv=False):
    if deriv:
        return x * (1 - x)
    return 1 / (1 + np.exp(-x))


X = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]])
y = np.array([[0, 1, 0, 1]]).T
np.random.seed(3)
syn = 2 * np.random.random((3, 1)) - 1
for i in range(2000):
    l1 = nonlin(X @ syn)
    syn += X.T @ ((y - l1) * nonlin(l1, True))
print("after training", l1)
