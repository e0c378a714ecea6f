import numpy as np


class Context:
    def save_for_backward(self, *arrays):
        self.saved_tensors = arrays


class LinearFunction:
    @staticmethod
    def forward(ctx, x, weight, bias):
        ctx.save_for_backward(x, weight)
        return x @ weight.T + bias

    @staticmethod
    def backward(ctx, grad_output):
        x, weight = ctx.saved_tensors
        grad_bias = grad_output
        return grad_output @ weight, grad_output.T @ x, grad_bias
