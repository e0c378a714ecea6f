import numpy as np


def init_params(sizes, seed=0):
    rng = np.random.default_rng(seed)
    params = {}
    for i in range(1, len(sizes)):
        params[f"W{i}"] = rng.normal(0, 0.5, (sizes[i - 1], sizes[i]))
        params[f"b{i}"] = np.zeros(sizes[i])
    return params

def forward(params, x):
    h1 = np.tanh(x @ params["W1"] + params["b1"])
    h2 = np.tanh(h1 @ params["W2"] + params["b2"])
    return h2 @ params["W3"] + params["b3"], (x, h1, h2)

def backward(params, cache, dout):
    x, h1, h2 = cache
    d2 = dout @ params["W3"].T * (1 - h2 ** 2)
    d1 = d2 @ params["W2"].T * (1 - h2 ** 2)
    return {"W3": h2.T @ dout, "b3": dout.sum(0), "W2": h1.T @ d2, "b2": d2.sum(0),
            "W1": x.T @ d1, "b1": d1.sum(0)}
