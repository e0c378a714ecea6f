import numpy as np


def sum_squared_error(y, t):
    return 0.5 * np.sum((y - t) ** 2)

class IdentityWithLoss:
    def __init__(self):
        self.loss = self.y = self.t = None

    def forward(self, x, t):
        self.y, self.t = x, t
        self.loss = sum_squared_error(x, t) / x.shape[0]
        return self.loss

    def backward(self, dout=1):
        return dout * (self.y - self.t) / self.t.shape[0]
