import numpy as np


class FCL:
    def __init__(self, name="fc"):
        self.name = name

    def setup(self, in_dim, out_dim):
        # 가중치 초기화
        self.w = np.random.randn(out_dim, in_dim) * 0.05
        self.b = np.zeros(out_dim)

    def fprop(self, x):
        self.x = x
        return np.inner(x, self.w) + self.b

    def bprop(self, dy):
        # 역전파
        self.gw = dy.T.dot(self.x)
        self.gb = dy.sum(axis=1)
        return dy.dot(self.w)
