import numpy as np


def logsig(z):
    with np.errstate(over="ignore"):
        return np.reciprocal(1.0 + np.exp(-z))


logsig.derivative = lambda z: logsig(z) * logsig(-z)
