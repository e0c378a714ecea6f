import torch


class Linear:
    def __init__(self, fan_in, fan_out):
        self.weight = torch.randn(fan_in, fan_out, dtype=torch.float64) / fan_in ** 0.5
        self.bias = torch.zeros(fan_out, dtype=torch.float64)

    def __call__(self, x):
        self.x = torch.as_tensor(x, dtype=torch.float64)
        self.out = self.x @ self.weight + self.bias
        return self.out

    def backward(self, dout):
        dout = torch.as_tensor(dout, dtype=torch.float64)
        self.dweight = self.x.T @ dout
        self.dbias = dout.sum(0)
        return dout @ self.weight

    def parameters(self):
        return [self.weight, self.bias]
