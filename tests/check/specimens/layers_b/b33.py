from math import erf, exp, sqrt

PI = 3.14


def Phi(x):
    return (1 + erf(x / sqrt(2))) / 2


def gelu(x):
    return x * Phi(x)


def gelu_derivative(x):
    return Phi(x) + x * exp(-x * x / 2) / sqrt(2 * PI)
