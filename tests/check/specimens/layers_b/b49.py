import numpy as np


class Dense:
    def __init__(self, n_units, input_shape=None):
        self.n_units = n_units
        self.input_shape = input_shape

    def initialize(self):
        lim = 1 / np.sqrt(self.input_shape[0])
        self.W = np.random.uniform(-lim, lim, (self.input_shape[0], self.n_units))
        self.w0 = np.zeros((1, self.n_units))

    def forward_pass(self, X, training=True):
        self.layer_input = X
        return X.dot(self.W) + self.w0

    def backward_pass(self, accum_grad):
        self.grads = [self.layer_input.T.dot(accum_grad) / accum_grad.shape[0],
                      np.sum(accum_grad, axis=0, keepdims=True)]
        return accum_grad.dot(self.W.T)
