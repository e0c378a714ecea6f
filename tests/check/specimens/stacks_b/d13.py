import numpy as np


def mse_loss(y, y_hat, derivative=False):
    if derivative:
        return 2 * (y_hat - y) / y.size
    return ((y - y_hat) ** 2).mean()

def mae(y, y_hat):
    return np.abs(y - y_hat).mean()

y = np.array([1.0, 0.0, 0.0, 1.0])
print(mse_loss(y, np.zeros(4)), mae(y, np.zeros(4)))  # 0.5 0.5
