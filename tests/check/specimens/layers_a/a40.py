from abc import ABC, abstractmethod
import numpy as np


class Layer(ABC):
    @abstractmethod
    def forward_propagation(self, data): ...

    @abstractmethod
    def backward_propagation(self, output_error, alpha): ...


class DenseLayer(Layer):
    def __init__(self, shape_in, shape_out):
        self.w = np.random.rand(shape_in, shape_out) - 0.5
        self.b = np.random.rand(1, shape_out) - 0.5

    def forward_propagation(self, data):
        self.data = data
        return np.dot(data, self.w) + self.b

    def backward_propagation(self, output_error, alpha):
        self.w -= alpha * np.dot(self.data.T, output_error)
        self.b -= alpha * output_error.sum(axis=0)
        return np.dot(output_error, self.w.T)


celsius = np.array([[-1.0], [0.0], [1.0], [2.0]])
model = DenseLayer(1, 1)
for epoch in range(200):
    err = model.forward_propagation(celsius) - (1.8 * celsius + 32)
    model.backward_propagation(err, 0.05)
print(model.w, model.b)
