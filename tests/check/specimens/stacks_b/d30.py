import numpy as np


def sigmoid(z):
    return 0.5 * (1 + np.tanh(z / 2))

def sigmoid_cross_entropy(labels, logits):
    return np.sum(np.logaddexp(0, logits) - labels * logits) / len(logits)

def sigmoid_cross_entropy_grad(labels, logits):
    return (sigmoid(logits) - labels) / len(logits)

def train_logistic(X, y, lr=0.5, epochs=200):
    w = np.zeros((X.shape[1], 1))
    for _ in range(epochs):
        w -= lr * X.T @ sigmoid_cross_entropy_grad(y, X @ w)
    return w
