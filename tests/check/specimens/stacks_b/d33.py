import numpy as np


class Classifier:
    def __init__(self, sizes):
        d, h, c = sizes
        self.params = {"W1": np.random.randn(d, h) / d ** .5, "b1": np.zeros(h),
                       "W2": np.random.randn(h, c) / h ** .5, "b2": np.zeros(c)}
        self.cache = {}

    def feed_forward(self, x):
        a1 = np.maximum(x @ self.params["W1"] + self.params["b1"], 0)
        z2 = a1 @ self.params["W2"] + self.params["b2"]
        e = np.exp(z2 - z2.max(1, keepdims=True))
        self.cache = {"X": x, "A1": a1, "A2": e / e.sum(1, keepdims=True)}
        return self.cache["A2"]

    def back_propagate(self, y):
        c, m = self.cache, len(y)
        dz2 = (c["A2"] - y) / m
        dz1 = (dz2 @ self.params["W2"].T) * (c["A1"] > 0) / m
        self.grads = {"W1": c["X"].T @ dz1, "b1": dz1.sum(0), "W2": c["A1"].T @ dz2, "b2": dz2.sum(0)}
        return self.grads

    def accuracy(self, x, y):
        return np.mean(self.feed_forward(x).argmax(1) == y.argmax(1))
