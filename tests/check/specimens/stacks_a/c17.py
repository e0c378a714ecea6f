from scipy.special import expit
import numpy as np


class BCEWithLogitsLoss:
    def __init__(self, reduction="mean"):
        self.reduction = reduction

    def __call__(self, input, target):
        self.saved = (input, target)
        each = np.maximum(input, 0) - input * target + np.log1p(np.exp(-np.abs(input)))
        return each.mean() if self.reduction == "mean" else each.sum()

    def backward(self):
        x, y = self.saved
        g = expit(x) - y
        return g / x.size if self.reduction == "mean" else g
