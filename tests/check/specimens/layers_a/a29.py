import numpy as np


class Affine:
    def __init__(self, W, b):
        self.params = [W.astype("f"), b.astype("f")]
        self.grads = [np.zeros_like(p) for p in self.params]

    def forward(self, x):
        W, b = self.params
        self.x = x.astype(np.float32)  # 逆伝播のために保存
        return self.x.dot(W) + b

    def backward(self, dout):
        dout = dout.astype(np.float32)
        self.grads[0][...] = self.x.T.dot(dout)
        self.grads[1][...] = dout.sum(axis=0)
        return dout.dot(self.params[0].T)
