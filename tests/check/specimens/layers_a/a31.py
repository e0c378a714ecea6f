import numpy as np
import h5py


def load_dataset(path="datasets/train.h5"):
    with h5py.File(path, "r") as f:
        return np.array(f["x"]), np.array(f["y"])


def lrelu(x, leak=0.01):
    return np.where(x > 0, x, x * leak)


def lrelu_deriv(x, leak=0.01):
    d = np.ones_like(x)
    d[x < 0] = leak
    return d
