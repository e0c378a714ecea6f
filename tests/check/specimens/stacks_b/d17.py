import numpy as np


def bce_loss(Y_hat, Y):
    Y_hat = np.clip(Y_hat, 1e-7, 1 - 1e-7)
    return -np.mean(Y * np.log(Y_hat) + (1 - Y) * np.log(1 - Y_hat))

def bce_grad(Y_hat, Y):
    Y_hat = np.clip(Y_hat, 1e-7, 1 - 1e-7)
    return -(np.divide(Y, Y_hat) - np.divide(1 - Y, 1 - Y_hat))

print("chance level:", bce_loss(np.full(4, 0.5), np.array([0, 1, 0, 1])))
