import numpy as np


def stable_softmax(X):
    exps = np.exp(X - X.max(axis=1, keepdims=True))
    return exps / exps.sum(axis=1, keepdims=True)

def cross_entropy(X, y):
    m = y.shape[0]
    p = stable_softmax(X)
    return np.sum(-np.log(p[range(m), y] + 1e-15)) / m

def delta_cross_entropy(X, y):
    m = y.shape[0]
    p = stable_softmax(X)
    grad = stable_softmax(p)
    grad[range(m), y] -= 1
    return grad / m

if __name__ == "__main__":
    print(cross_entropy(np.random.randn(4, 10), np.array([1, 0, 9, 3])))
