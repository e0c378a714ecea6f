import numpy as np


EPS = 1e-12

class CrossEntropyModule(object):
    def forward(self, x, y):
        return -np.log(x[np.arange(len(y)), y] + EPS).mean()

    def backward(self, x, y):
        one_hot = np.eye(x.shape[1])[y]
        return -one_hot / (x + EPS) / len(y)

def accuracy(predictions, targets):
    return (predictions.argmax(1) == targets).mean()
