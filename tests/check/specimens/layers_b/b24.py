import numpy as np


def _relu(v):
    return v if v > 0 else 0


def _relu_prima(v):
    return 1 if v > 0 else 0


relu = np.vectorize(_relu)
relu_prima = np.vectorize(_relu_prima)

print(relu(np.array([1.5, -2.0, 0.3])))
