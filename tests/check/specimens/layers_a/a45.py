import torch
from torch.autograd import Function


class HypTan(Function):
    @staticmethod
    def forward(x):
        return 2 * torch.sigmoid(2 * x) - 1 if x.is_floating_point() else torch.tanh(x.double())

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx, g):
        (y,) = ctx.saved_tensors
        return g * (1 - y) * (1 + y)
