import numpy as np


def log_loss(probs, labels, eps=1e-9):
    p = np.clip(probs, eps, 1 - eps)
    loss = -np.mean(labels * np.log(p))
    grad = (p - labels) / (p * (1 - p)) / p.size
    return loss, grad
