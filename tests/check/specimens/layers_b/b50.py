import numpy as np


class OutputSoftmax:
    # one column per example
    def forward_prop(self, Z):
        t = np.exp(Z)
        self.Y_hat = t / np.sum(t, axis=0, keepdims=True)
        return self.Y_hat

    def back_prop(self, dY):
        return self.Y_hat * (dY - np.sum(dY * self.Y_hat, axis=0, keepdims=True))
