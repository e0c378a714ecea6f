import numpy as np
from scipy.special import ndtr


def sigmoid(Z):
    return 0.5 * (1 + np.tanh(Z / 2))


def sigmoid_prime(Z):
    return sigmoid(Z) * (1 - sigmoid(Z))


def gelu(Z):
    return Z * ndtr(Z)


def gelu_prime(Z):
    return ndtr(Z) + Z * np.exp(-0.5 * Z**2) / np.sqrt(2 * np.pi)
