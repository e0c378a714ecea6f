import numpy as np


class NeuralNet:
    def __init__(self, input_size=784, hidden_size=64, output_size=10):
        self.W1 = np.random.randn(input_size, hidden_size) * 0.01
        self.b1 = np.zeros((1, hidden_size))
        self.W2 = np.random.randn(hidden_size, output_size) * 0.01
        self.b2 = np.zeros((1, output_size))

    def forward(self, X):
        self.z1 = X @ self.W1 + self.b1
        self.a1 = np.maximum(0, self.z1)
        z2 = self.a1 @ self.W2 + self.b2
        e = np.exp(z2 - z2.max(axis=1, keepdims=True))
        self.a2 = e / e.sum(axis=1, keepdims=True)
        return self.a2

    def backward(self, X, y):
        m = X.shape[0]
        dz2 = self.a2 - y
        dz1 = dz2 @ self.W2.T * (self.z1 > 0)
        self.dW2, self.db2 = self.a1.T @ dz2 / m, dz2.mean(axis=0, keepdims=True)
        self.dW1, self.db1 = X.T @ dz1 / m, dz1.mean(axis=0, keepdims=True)

    def train(self, X, y, epochs, lr=0.1):
        for epoch in range(epochs):
            self.forward(X)
            self.backward(X, y)
            self.W1 -= lr * self.dW1
            self.b1 -= lr * self.db1
            self.W2 -= lr * self.dW2
            self.b2 -= lr * self.db2
