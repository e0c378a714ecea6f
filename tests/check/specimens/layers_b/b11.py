import numpy as np


def init(n, m):
    return {"W": np.random.randn(n, m) * np.sqrt(2 / n), "b": np.zeros(m)}


def forward(θ, x):
    return x @ θ["W"]


def backward(θ, x, δ):
    return {"W": x.T @ δ, "b": δ.sum(axis=0)}, δ @ θ["W"].T
