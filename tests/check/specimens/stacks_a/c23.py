from scipy.stats import norm
import numpy as np


class FeedForward:
    def __init__(self, d_model, d_ff):
        self.params = dict(w_fc=0.02 * np.random.randn(d_model, d_ff), b_fc=np.zeros(d_ff),
                           w_proj=0.02 * np.random.randn(d_ff, d_model), b_proj=np.zeros(d_model))

    def __call__(self, x):
        u = x @ self.params["w_fc"] + self.params["b_fc"]
        h = u * norm.cdf(u)
        self.cache = x, u, h
        return h @ self.params["w_proj"] + self.params["b_proj"]

    def backward(self, dy):
        x, u, h = self.cache
        du = (dy @ self.params["w_proj"].T) * (norm.cdf(u) + u * norm.pdf(u))
        self.grads = dict(w_fc=x.T @ du, b_fc=du.sum(0), w_proj=h.T @ dy, b_proj=dy.sum(0))
        return du @ self.params["w_fc"].T
