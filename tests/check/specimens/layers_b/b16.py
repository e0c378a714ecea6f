import numpy as np
import wandb


class InnerProduct:
    def __init__(self, shape):
        n_in, n_out = shape
        self._w = np.random.randn(n_in, n_out) * 0.1
        self._b = np.zeros(n_out)

    def get_output(self, X):
        return X.dot(self._w) + self._b

    def get_params_grad(self, X, output_grad):
        return [X.T.dot(output_grad), output_grad.sum(axis=0)]

    def get_input_grad(self, Y, output_grad):
        return output_grad.dot(self._w.T)


class Adam:
    def __init__(self, lr=1e-3):
        self.lr, self.m, self.v, self.t = lr, 0, 0, 0

    def delta(self, g):
        self.t += 1
        self.m = 0.9 * self.m + 0.1 * g
        self.v = 0.999 * self.v + 0.001 * g * g
        wandb.log({"grad_norm": np.linalg.norm(g)})
        return -self.lr * self.m / (1 - 0.9 ** self.t) / (np.sqrt(self.v / (1 - 0.999 ** self.t)) + 1e-8)
