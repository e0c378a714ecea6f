import numpy as np


class ReluLayer:
    def __init__(self):
        self.gate = None

    def forward(self, x, is_train=True):
        self.gate = x > 0  # 양수만 통과
        return np.where(self.gate, x, 0)

    def backward(self, dout):
        dout *= self.gate
        return dout
