import numpy as np


def tanh_layer(X):
    Y = np.tanh(X)

    def backprop(dY):
        return dY * (1 - Y)

    return Y, backprop
