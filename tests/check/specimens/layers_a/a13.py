import numpy as np


def leaky_relu(x, derivative=False):
    out = np.array(x, dtype=np.float64)
    if derivative:
        out[out <= 0] = 0.01
        out[out > 0] = 1
    else:
        out[out < 0] *= 0.01
    return out
