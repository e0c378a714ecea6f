import numpy as np


def init_params(n_x, n_y):
    return {"W": np.random.randn(n_y, n_x) * 0.01, "b": np.zeros((n_y, 1))}


def dense_forward(A_prev, params):
    Z = params["W"] @ A_prev + params["b"]
    return Z, (A_prev, params)


def dense_backward(dZ, cache):
    A_prev, params = cache
    m = A_prev.shape[1]
    grads = {"dW": dZ @ A_prev.T / m, "db": np.sum(dZ, axis=1, keepdims=True) / m}
    return params["W"].T @ dZ, grads
