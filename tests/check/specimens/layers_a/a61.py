import numpy as np


class Linear:
    @staticmethod
    def forward(x, w, b):
        return x.reshape(len(x), -1).dot(w) + b, (x, w, b)

    @staticmethod
    def backward(dout, cache):
        x, w, b = cache
        dx = dout.dot(w.T).reshape(x.shape)
        dw = x.reshape(len(x), -1).T.dot(dout)
        db = dout.sum()
        return dx, dw, db
