import numpy as np
from tensorflow.keras.datasets import mnist


class Dense:
    def __init__(self, units, seed=None):
        self.units = units
        self.rng = np.random.default_rng(seed)
        self.params, self.grads = {}, {}
        self.built = False

    def build(self, input_dim):
        self.params["kernel"] = self.rng.normal(0, np.sqrt(2 / input_dim), (input_dim, self.units))
        self.params["bias"] = np.zeros(self.units)
        self.built = True

    def call(self, inputs, training=True):
        if not self.built:
            self.build(inputs.shape[-1])
        if training:
            self.inputs = inputs
        return inputs @ self.params["kernel"] + self.params["bias"]

    def backprop(self, grad):
        self.grads = {"kernel": self.inputs.T @ grad, "bias": grad.sum(axis=0)}
        return grad @ self.params["kernel"].T


def load_data():
    (x, y), _ = mnist.load_data()
    return x.reshape(-1, 784) / 255.0, np.eye(10)[y]
