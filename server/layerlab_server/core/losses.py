"""The losses, each with its gradient."""

from typing import Literal, NamedTuple

import numpy as np

from layerlab_server.core.activations import sigmoid, softmax
from layerlab_server.core.arrays import Array

Reduction = Literal["mean", "sum"]
NAMES = ("mse", "cross_entropy", "binary_cross_entropy")


class Loss(NamedTuple):
    value: float
    grad: Array


@np.errstate(all="ignore")
def loss(
    name: str, prediction: Array, target: Array, reduction: Reduction = "mean", logits: bool | None = None
) -> Loss:
    p = prediction
    if name == "mse":
        terms, grad = (p - target) ** 2, 2 * (p - target)
    elif name == "cross_entropy":
        if target.shape != p.shape:
            target = (target[..., None] == np.arange(p.shape[-1])).astype(p.dtype)
        if logits is False:
            terms, grad = -(target * np.log(p)).sum(-1), -target / p
        else:
            shifted = p - p.max(-1, keepdims=True)
            terms = (target * (np.log(np.exp(shifted).sum(-1, keepdims=True)) - shifted)).sum(-1)
            grad = softmax(p) * target.sum(-1, keepdims=True) - target
    elif logits:
        terms, grad = np.logaddexp(0, p) - target * p, sigmoid(p) - target
    else:
        terms = -target * np.maximum(np.log(p), -100) - (1 - target) * np.maximum(np.log1p(-p), -100)
        grad = (p - target) / np.maximum(p * (1 - p), 1e-12)
    count = terms.size if reduction == "mean" else 1
    return Loss(float(terms.sum() / count), grad / count)
