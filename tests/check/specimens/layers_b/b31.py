from types import SimpleNamespace
import numpy as np


def make_dense(nI, nO):
    params = {"W": np.random.randn(nO, nI) * 0.1, "b": np.zeros(nO)}
    last = None

    def forward(X):
        nonlocal last
        last = X
        return X @ params["W"].T + params["b"]

    def backward(dY):
        return dY @ params["W"], {"W": dY.T @ last, "b": dY.sum(axis=0)}

    return SimpleNamespace(params=params, forward=forward, backward=backward)
