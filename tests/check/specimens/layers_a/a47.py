import numpy as np


def ReLU(Z):
    return np.maximum(Z, 0)


def dReLU(Z):
    Z[Z <= 0] = 0
    Z[Z > 0] = 1
    return Z


def one_hot(Y):
    return np.eye(Y.max() + 1)[Y].T


print(ReLU(np.array([-2.0, 0.5])))
print(dReLU(np.array([-2.0, 0.5])))
