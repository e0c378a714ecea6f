import torch


class MyLinearFn(torch.autograd.Function):
    @staticmethod
    def forward(ctx, inp, weight, bias):
        inp = inp.to(weight.dtype)
        ctx.save_for_backward(inp, weight)
        return torch.addmm(bias, inp, weight.t())

    @staticmethod
    def backward(ctx, grad_out):
        inp, weight = ctx.saved_tensors
        return grad_out.mm(weight), grad_out.t().mm(inp), grad_out.sum(0)


if __name__ == "__main__":
    args = [torch.randn(*s, dtype=torch.double, requires_grad=True) for s in [(4, 3), (2, 3), (2,)]]
    print(torch.autograd.gradcheck(MyLinearFn.apply, args))
