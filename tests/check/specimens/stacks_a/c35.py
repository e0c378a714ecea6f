import numpy as np


class TwoLayerNet(object):
    def __init__(self, input_size, hidden_size, output_size, std=1e-4):
        self.params = {'W1': std * np.random.randn(input_size, hidden_size), 'b1': np.zeros(hidden_size),
                       'W2': std * np.random.randn(hidden_size, output_size), 'b2': np.zeros(output_size)}

    def loss(self, X, y=None, reg=0.0):
        W1, b1, W2, b2 = (self.params[k] for k in ('W1', 'b1', 'W2', 'b2'))
        N = X.shape[0]
        h = np.maximum(0, X.dot(W1) + b1)
        scores = h.dot(W2) + b2
        if y is None:
            return scores
        p = np.exp(scores - scores.max(1, keepdims=True))
        p /= p.sum(1, keepdims=True)
        loss = -np.log(p[range(N), y]).mean() + reg * (np.sum(W1 * W1) + np.sum(W2 * W2))
        p[range(N), y] -= 1
        p /= N
        dh = p.dot(W2.T) * (h > 0)
        grads = {'W2': h.T.dot(p) + 2 * reg * W2, 'b2': p.sum(0),
                 'W1': X.T.dot(dh) + 2 * reg * W1, 'b1': dh.sum(0)}
        return loss, grads

    def accuracy(self, X, y):
        return (self.loss(X).argmax(1) == y).mean()
