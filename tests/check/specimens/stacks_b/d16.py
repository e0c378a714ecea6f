import numpy as np


class CrossEntropyModule(object):
    """Cross entropy loss module; x comes from SoftMaxModule, y is one-hot."""
    def forward(self, x, y):
        out = -np.sum(y * np.log(x + 1e-10)) / x.shape[0]
        return out

    def backward(self, x, y):
        dx = (y / (x + 1e-10)) / x.shape[0]
        return dx
