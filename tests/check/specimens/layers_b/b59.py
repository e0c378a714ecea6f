import torch


class SwishImplementation(torch.autograd.Function):
    @staticmethod
    def forward(ctx, i):
        ctx.save_for_backward(i)
        return i * i.sigmoid()

    @staticmethod
    def backward(ctx, grad_output):
        i = ctx.saved_tensors[0]
        s = i.sigmoid()
        return grad_output * (s + i * s * (1 - s))
