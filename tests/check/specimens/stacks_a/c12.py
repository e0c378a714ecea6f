from scipy.special import logsumexp
import numpy as np


def compute_cost(ZL, Y):
    """ZL: logits, (n_classes, m). Y: one-hot, (n_classes, m)."""
    m = Y.shape[1]
    log_A = ZL - logsumexp(ZL, axis=0, keepdims=True)
    return -np.sum(Y * log_A) / m

def cost_backward(ZL, Y):
    A = np.exp(ZL - logsumexp(ZL, axis=0, keepdims=True))
    return (A - Y) / Y.shape[1]

print("cost =", compute_cost(np.zeros((3, 2)), np.eye(3)[:, :2]))
