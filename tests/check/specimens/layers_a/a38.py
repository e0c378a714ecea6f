import torch.nn as nn


class LReLU(nn.Module):
    def __init__(self, negative_slope=1e-2):
        super().__init__()
        self.negative_slope = negative_slope

    def forward(self, x):
        return x.clamp(min=0) + self.negative_slope * x.clamp(max=0)

    def extra_repr(self):
        return f"negative_slope={self.negative_slope}"
