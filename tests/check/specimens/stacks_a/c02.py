import numpy as np


def dense_relu_forward(x, W, b):
    z = x @ W + b
    return np.maximum(z, 0), (x, W, z)

def dense_relu_backward(dout, cache):
    x, W, z = cache
    dz = np.where(z > 0, dout, 0)
    dx = dz @ W.T
    dW = x.T @ dz
    db = dout.sum(axis=0)
    return dx, dW, db
