import numpy as np


class Layer:
    def forward(self, input):
        return input

    def backward(self, input, grad_output):
        return grad_output


class Flatten(Layer):
    def forward(self, input):
        return input.reshape(len(input), -1)

    def backward(self, input, grad_output):
        return grad_output.reshape(input.shape)


class Rectifier(Layer):
    def forward(self, input):
        return np.clip(input, 0, None)

    def backward(self, input, grad_output):
        return np.where(input > 0, grad_output, 0)
