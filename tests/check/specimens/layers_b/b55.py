import numpy as np


class Sigmoid:
    def forward(self, x):
        self.y = 1 / (1 + np.exp(-x))
        return self.y

    def backward(self, dy):
        return dy * self.y * (1 - self.y)


class Swish:
    def __init__(self):
        self.gate = Sigmoid()

    def forward(self, x):
        self.x = x
        return x * self.gate.forward(x)

    def backward(self, dy):
        return dy * self.gate.y + self.gate.backward(dy * self.x)
