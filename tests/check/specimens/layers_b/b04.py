import math
import torch


class BertGelu(torch.nn.Module):
    def forward(self, hidden_states):
        return hidden_states * 0.5 * (1.0 + torch.erf(hidden_states / math.sqrt(2.0)))
