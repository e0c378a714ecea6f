import numpy as np


def fc(x, theta, theta0):
    """x: (N, d), theta: (d, k), theta0: (k,)"""
    return np.matmul(x, theta) + theta0


def fc_grad_x(delta, theta):
    return np.matmul(delta, theta.T)


def fc_grad_theta(delta, x):
    return np.matmul(delta.T, x)


def fc_grad_theta0(delta):
    return np.sum(delta, axis=0)
