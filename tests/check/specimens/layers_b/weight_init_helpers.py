import numpy as np


def glorot(rows, cols):
    limit = np.sqrt(6 / (rows + cols))
    return np.random.uniform(-limit, limit, (rows, cols))
