import numpy as np


def sigmoid(z):
    return 1.0 / (1.0 + np.exp(-z))

class Network:
    def __init__(self, sizes):
        self.sizes = sizes
        self.biases = [np.random.randn(n, 1) for n in sizes[1:]]
        self.weights = [np.random.randn(n, m) for m, n in zip(sizes, sizes[1:])]

    def feedforward(self, a):
        self.activations = [a]
        for w, b in zip(self.weights, self.biases):
            a = sigmoid(w @ a + b)
            self.activations.append(a)
        return a

    def backprop(self, x, y):
        out = self.feedforward(x)
        delta = (out - y) * out * (1 - out)
        nabla_b, nabla_w = [], []
        for w, a in zip(self.weights[::-1], self.activations[-2::-1]):
            nabla_b.insert(0, delta)
            nabla_w.insert(0, delta @ a.T)
            delta = (w.T @ delta)
        return nabla_b, nabla_w

    def train_batch(self, mini_batch, eta):
        grads = [self.backprop(x, y) for x, y in mini_batch]
        for i in range(len(self.weights)):
            self.biases[i] -= eta * np.mean([g[0][i] for g in grads], axis=0)
            self.weights[i] -= eta * np.mean([g[1][i] for g in grads], axis=0)
