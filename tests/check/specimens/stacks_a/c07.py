import numpy as np


def l2_loss(pred, target):
    diff = pred - target
    n = len(pred)
    return 0.5 * np.sum(diff ** 2) / n, diff / n

def fit_line(x, y, steps=100):
    w = np.zeros((x.shape[1], 1))
    for _ in range(steps):
        loss, g = l2_loss(x @ w, y)
        w -= 0.1 * x.T @ g
    return w

xs = np.linspace(-1, 1, 20).reshape(-1, 1)
print("slope", fit_line(xs, 3 * xs))
