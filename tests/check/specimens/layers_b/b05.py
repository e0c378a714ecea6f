import numpy as np


def relu_fuite(z, pente=0.01):
    return np.maximum(z, 0) + pente * np.minimum(z, 0)


def derivee_relu_fuite(z, pente=0.001):
    return np.where(z < 0, pente, 1.0)
