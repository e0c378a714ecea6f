"""The linear layer, y = x Wᵀ + b.

x: (..., in_features)    weight: (out_features, in_features)
y: (..., out_features)   bias: (out_features,) or None
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from layerlab_server.core.arrays import Array, as_rows


class Linear(NamedTuple):
    weight: Array
    bias: Array | None = None


class ParamCount(NamedTuple):
    weights: int
    biases: int

    @property
    def total(self) -> int:
        return self.weights + self.biases


@np.errstate(all="ignore")
def forward(x: Array, weight: Array, bias: Array | None = None) -> Array:
    y = _product(as_rows(x), weight.T)
    if bias is not None:
        y = np.add(y, bias, out=y if y.dtype == bias.dtype else None)
    return y if x.ndim == 2 else y.reshape(*x.shape[:-1], len(weight))


@np.errstate(all="ignore")
def backward(x: Array, weight: Array, grad_output: Array) -> tuple[Array, Array, Array]:
    """The gradients of the input, the weight and the bias. All samples share the last two, so theirs are summed."""
    grad_rows = as_rows(grad_output).astype(np.result_type(x, weight, grad_output), copy=False)
    grad_input = _product(grad_rows, weight)
    grad_weight = _product(grad_rows.T, as_rows(x))
    grad_bias = grad_rows.sum(axis=0, dtype=np.float64).astype(grad_rows.dtype)  # a long float32 sum would drift
    return grad_input.reshape(x.shape), grad_weight, grad_bias


def xavier(
    in_features: int, out_features: int, rng: np.random.Generator, bias: bool = True, dtype: DTypeLike = np.float64
) -> Linear:
    """Normal weights with a standard deviation of √(2 / (in + out)), and a bias of zeros."""
    weight = rng.normal(0, math.sqrt(2 / (in_features + out_features)), (out_features, in_features))
    return Linear(weight.astype(dtype, copy=False), np.zeros(out_features, dtype) if bias else None)


def param_count(in_features: int, out_features: int, bias: bool = True) -> ParamCount:
    return ParamCount(weights=in_features * out_features, biases=out_features if bias else 0)


@np.errstate(all="ignore")
def collapse(layers: Sequence[Linear]) -> Linear:
    """The one layer that equals these in a row: W₂(W₁x + b₁) + b₂ = (W₂W₁)x + (W₂b₁ + b₂)."""
    weight, bias = layers[0]
    for layer in layers[1:]:
        weight = _product(layer.weight, weight)
        bias = layer.bias if bias is None else forward(bias, *layer)
    return Linear(weight, bias)


def _product(a: Array, b: Array) -> Array:
    """a @ b. `dot` starts sooner, and is ten times faster for one sample's weight gradient.

    With a single number on one side, though, it takes a short cut in which 0 · NaN is 0.
    """
    product: Array = a @ b if a.size == 1 or b.size == 1 else a.dot(b)
    return product
