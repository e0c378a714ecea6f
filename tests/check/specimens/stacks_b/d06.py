import numpy as np


def sigmoid(z):
    return 1. / (1. + np.exp(-z))

def int_to_onehot(y, num_labels):
    return np.eye(num_labels)[y]

class NeuralNetMLP:
    def __init__(self, num_features, num_hidden, num_classes, random_seed=123):
        rng = np.random.RandomState(random_seed)
        self.num_classes = num_classes
        self.weight_h = rng.normal(0, 0.1, (num_hidden, num_features))
        self.bias_h = np.zeros(num_hidden)
        self.weight_out = rng.normal(0, 0.1, (num_classes, num_hidden))
        self.bias_out = np.zeros(num_classes)

    def forward(self, x):
        a_h = sigmoid(np.dot(x, self.weight_h.T) + self.bias_h)
        a_out = sigmoid(np.dot(a_h, self.weight_out.T) + self.bias_out)
        return a_h, a_out

    def backward(self, x, a_h, a_out, y):
        delta_out = 2. * (a_out - int_to_onehot(y, self.num_classes)) / y.shape[0] * a_out * (1. - a_out)
        delta_h = np.dot(delta_out, self.weight_out) * a_h * (1. - a_h)
        return (np.dot(delta_out.T, a_h), delta_out.sum(axis=0), np.dot(delta_h.T, x), delta_h.sum(axis=0))
