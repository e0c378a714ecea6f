import numpy as np


def mse_forward(pred, target):
    diff = pred - target
    return np.mean(diff ** 2), diff

def mse_backward(cache):
    diff = cache
    return 2 * diff / diff.shape[0]
