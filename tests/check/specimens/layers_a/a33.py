import numpy as np


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


def swish(x, beta=1.0):
    return x * sigmoid(beta * x)


def swish_derivative(x, beta=1.0):
    f = swish(x, beta)
    return beta * f + sigmoid(beta * x) * (1 - beta * f)
