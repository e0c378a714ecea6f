import numpy as np


class MLP:
    def __init__(self, d_in, d_hidden, d_out):
        self.W1, self.b1 = np.random.randn(d_in, d_hidden) * 0.1, np.zeros(d_hidden)
        self.W2, self.b2 = np.random.randn(d_hidden, d_out) * 0.1, np.zeros(d_out)

    def forward(self, x):
        self.x = x
        self.h = np.maximum(x @ self.W1 + self.b1, 0)
        return self.h @ self.W2 + self.b2

    def backward(self, dout):
        self.dW2, self.db2 = self.h.T @ dout, dout.sum(0)
        dh = dout @ self.W2.T
        self.dW1, self.db1 = self.x.T @ dh, dh.sum(0)
        return dh @ self.W1.T

if __name__ == "__main__":
    net = MLP(4, 5, 3)
    print(net.forward(np.ones((2, 4))).shape, net.backward(np.ones((2, 3))).shape)
