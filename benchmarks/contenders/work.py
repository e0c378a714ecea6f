"""The work that every contender in the serving benchmark does, in float32, and its right answers."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

Array = NDArray[Any]

# in_features, out_features, activation, batch
SIZES = {"S": (4, 3, "relu", 2), "M": (784, 128, "relu", 64), "L": (768, 3072, "gelu", 512)}
MANY = 64  # S calls that are given at once


class Work(NamedTuple):
    weight: Array
    bias: Array
    activation: str
    x: Array
    grad_output: Array


@functools.cache
def work(size: str) -> Work:
    in_features, out_features, activation, batch = SIZES[size]
    draw = functools.partial(np.random.default_rng(1).standard_normal, dtype=np.float32)
    weight = draw((out_features, in_features)) / in_features**0.5
    return Work(weight, draw(out_features), activation, draw((batch, in_features)), draw((batch, out_features)))


@functools.cache
def transposed_weight(size: str) -> Array:
    """A second copy, with which the forward product is quicker."""
    return np.ascontiguousarray(work(size).weight.T)


def right_answer(size: str, x: Array, grad_output: Array | None = None) -> list[Array]:
    """In float64: the output or, given `grad_output`, the gradients of the input, the weight and the bias."""
    weight, bias, activation, *_ = work(size)
    z = x.astype(float) @ weight.T + bias
    gate = ndtr(z) if activation == "gelu" else (z > 0).astype(float)
    if grad_output is None:
        return [z * gate]
    slope = gate + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) if activation == "gelu" else gate
    grad = grad_output * slope
    return [grad @ weight, grad.T @ x, grad.sum(axis=0)]


def check(given: Sequence[Array], right: Sequence[Array]) -> None:
    for one, other in zip(given, right, strict=True):
        assert (one.shape, one.dtype) == (other.shape, np.float32), (one.shape, one.dtype)
        np.testing.assert_allclose(one, other, atol=1e-5 * np.abs(other).max())
