import numpy as np


def make_leaky(alpha=0.01):
    def f(x):
        return np.maximum(alpha * x, x)

    def df(x):
        return np.where(x > 0, 1.0, alpha)

    return f, df
