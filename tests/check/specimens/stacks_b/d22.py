import numpy as np


def init_params(num_inputs, num_hiddens, num_outputs, sigma=0.01):
    return [np.random.randn(num_inputs, num_hiddens) * sigma, np.zeros(num_hiddens),
            np.random.randn(num_hiddens, num_outputs) * sigma, np.zeros(num_outputs)]

def net(X, params):
    W1, b1, W2, b2 = params
    Z = X @ W1 + b1
    H = np.maximum(Z, 0)
    return H @ W2 + b2, (X, Z, H)

def net_backward(dO, cache, params):
    X, Z, H = cache
    W1, b1, W2, b2 = params
    dZ = (dO @ W2.T) * (Z > 0)
    return [X.T @ dZ, dZ.sum(0), Z.T @ dO, dO.sum(0)]

def sgd(params, grads, lr):
    for p, g in zip(params, grads):
        p -= lr * g
