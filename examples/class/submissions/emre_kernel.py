import numpy as np
from scipy import special


def affine_forward(x, w, b):
    return x.dot(w) + b, (x, w)


def affine_backward(dout, cache):
    x, w = cache
    return dout.dot(w.T), x.T.dot(dout), dout.sum(axis=0)


def sigmoid_forward(x):
    return 1 / (1 + np.exp(-x)), x


def sigmoid_backward(dout, cache):
    return dout * cache * (1 - cache)


def gelu_forward(x):
    return 0.5 * x * (1 + special.erf(x / np.sqrt(2))), x


def gelu_backward(dout, cache):
    return dout * 0.5 * (1 + special.erf(cache / np.sqrt(2)))
