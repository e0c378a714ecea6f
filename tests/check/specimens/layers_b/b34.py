import torch
import torch.nn as nn


class DenseFromScratch(nn.Module):
    def __init__(self, num_inputs: int, num_outputs: int, use_bias: bool = True):
        super().__init__()
        self.kernel = nn.Parameter(torch.empty(num_outputs, num_inputs))
        self.offset = nn.Parameter(torch.empty(num_outputs)) if use_bias else None
        self.reset_parameters()

    def reset_parameters(self):
        nn.init.kaiming_uniform_(self.kernel)
        if self.offset is not None:
            nn.init.zeros_(self.offset)

    def forward(self, X):
        Y = torch.einsum("...i,oi->...o", X.type_as(self.kernel), self.kernel)
        return Y if self.offset is None else Y + self.offset
