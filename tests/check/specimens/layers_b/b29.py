import numpy as np


def randInitializeWeights(L_in, L_out, epsilon_init=0.12):
    return np.random.rand(L_out, 1 + L_in) * 2 * epsilon_init - epsilon_init


def layerForward(Theta, X):
    return np.c_[np.ones(len(X)), X] @ Theta.T


def layerBackward(Theta, X, delta):
    Theta_grad = delta.T @ np.c_[np.ones(len(X)), X]
    delta_prev = (delta @ Theta)[:, 1:]
    return Theta_grad, delta_prev
