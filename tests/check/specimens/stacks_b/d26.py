import numpy as np


class LinearReLU:
    def __init__(self, in_features, out_features):
        self.weight = np.random.randn(out_features, in_features) * 0.2
        self.bias = np.zeros(out_features)

    def forward(self, x):
        self.x = x
        self.out = np.maximum(0, x @ self.weight.T) + self.bias
        return self.out

    def backward(self, dout):
        dz = dout * (self.out > 0)
        self.dweight, self.dbias = dz.T @ self.x, dz.sum(0)
        return dz @ self.weight

if __name__ == "__main__":
    print(LinearReLU(5, 4).forward(np.random.randn(2, 5)))
