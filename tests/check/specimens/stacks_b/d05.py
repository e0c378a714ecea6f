import numpy as np


class LinearModule(object):
    def __init__(self, in_features, out_features):
        self.params = {'weight': np.random.randn(out_features, in_features) * np.sqrt(2 / in_features),
                       'bias': np.zeros((1, out_features))}
        self.grads = {'weight': None, 'bias': None}

    def forward(self, x):
        self.x = x
        return x @ self.params['weight'].T + self.params['bias']

    def backward(self, dout):
        self.grads['weight'] = dout.T @ self.x
        self.grads['bias'] = dout.sum(0, keepdims=True)
        return dout @ self.params['weight']

class ReLUModule(object):
    def forward(self, x):
        self.x = x
        return np.maximum(x, 0)

    def backward(self, dout):
        return dout * (self.x > 0)

class SoftMaxModule(object):
    def forward(self, x):
        y = np.exp(x - x.max(1, keepdims=True))
        self.out = y / y.sum(1, keepdims=True)
        return self.out

    def backward(self, dout):
        return self.out * (dout - (dout * self.out).sum(1, keepdims=True))

class MLP(object):
    def __init__(self, n_inputs, n_hidden, n_classes):
        self.modules = []
        for h in n_hidden:
            self.modules += [LinearModule(n_inputs, h), ReLUModule()]
            n_inputs = h
        self.modules += [LinearModule(n_inputs, n_classes), SoftMaxModule()]

    def forward(self, x):
        for m in self.modules:
            x = m.forward(x)
        return x

    def backward(self, dout):
        for m in self.modules[::-1]:
            dout = m.backward(dout)
        return dout
