"""The losses, each beside its gradient. By default each is PyTorch's function of the same name.

    loss                  prediction                       target                        the mean is over
    mse                   any shape                        the same shape                all entries
    cross_entropy         (..., classes) logits            class indices (...), or rows  samples
                                                           of probabilities, as one-hot
    binary_cross_entropy  probabilities, of any shape      the same shape, from 0 to 1   all entries

`logits=False` gives cross_entropy probabilities, and `logits=True` gives binary_cross_entropy logits. Classes are
always on the last axis; PyTorch has them on the second, which is the same for a vector or a batch.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from layerlab_server.core.activations import below_largest, relu, sigmoid
from layerlab_server.core.arrays import Array, blocks, for_row_sums
from layerlab_server.errors import invalid

Reduction = Literal["mean", "sum"]

# So that a probability of 0 gives a finite loss and gradient, with the floors of PyTorch's binary_cross_entropy.
LEAST_LOG = -100.0
LEAST_DIVISOR = 1e-12

MAX_CLASSES = 2**20


class Loss(NamedTuple):
    value: float
    grad: Array  # of the value, with the prediction's shape and dtype


# Each formula gives the terms that add up to the loss, and the gradient of their sum.
Formula = Callable[[Array, Array], tuple[Array, Array]]


def mse(prediction: Array, target: Array) -> tuple[Array, Array]:
    error = prediction - target
    return error * error, 2 * error


def cross_entropy(p: Array, target: Array) -> tuple[Array, Array]:
    """-Σ target · log(p)."""
    return -target * np.maximum(np.log(p), LEAST_LOG), -target / np.maximum(p, LEAST_DIVISOR)


def cross_entropy_with_logits(x: Array, target: Array) -> tuple[Array, Array]:
    """The same for p = softmax(x). For a row of targets that adds up to 1, the gradient is p - target."""
    shifted = below_largest(x)
    powers = np.exp(shifted)
    total = powers.sum(axis=-1, keepdims=True)
    minus_log_p = np.log(total) - shifted
    return _weighted(target, minus_log_p), powers / total * target.sum(axis=-1, keepdims=True) - target


def binary_cross_entropy(p: Array, target: Array) -> tuple[Array, Array]:
    """-target · log(p) - (1 - target) · log(1 - p)."""
    terms = -target * np.maximum(np.log(p), LEAST_LOG) - (1 - target) * np.maximum(np.log1p(-p), LEAST_LOG)
    return terms, (p - target) / np.maximum(p * (1 - p), LEAST_DIVISOR)


def binary_cross_entropy_with_logits(x: Array, target: Array) -> tuple[Array, Array]:
    """The same for p = σ(x), where -log(p) = max(-x, 0) + log(1 + exp(-|x|)). The gradient is p - target."""
    terms = _weighted(target, relu(-x)) + _weighted(1 - target, relu(x)) + np.log1p(np.exp(-np.abs(x)))
    return terms, (1 - target) * sigmoid(x) - target * sigmoid(-x)


def _weighted(weight: Array, cost: Array) -> Array:
    """weight · cost, where an outcome of no weight costs nothing, even if its cost is infinite."""
    terms: Array = weight * cost
    terms[np.isinf(cost) & (weight == 0)] = 0
    return terms


class _Kind(NamedTuple):
    formula: Formula
    takes_probabilities: bool = False
    takes_labels: bool = True
    has_classes: bool = False


# For each name, what `logits` may be. The first is the default.
_KINDS = {
    "mse": {False: _Kind(mse, takes_labels=False)},
    "cross_entropy": {
        True: _Kind(cross_entropy_with_logits, has_classes=True),
        False: _Kind(cross_entropy, takes_probabilities=True, has_classes=True),
    },
    "binary_cross_entropy": {
        False: _Kind(binary_cross_entropy, takes_probabilities=True),
        True: _Kind(binary_cross_entropy_with_logits),
    },
}
NAMES = tuple(_KINDS)


@np.errstate(all="ignore")
def loss(
    name: str, prediction: Array, target: Array, reduction: Reduction = "mean", logits: bool | None = None
) -> Loss:
    """The value and gradient of the loss with one of `NAMES`, worked out in float64. The mean of nothing is NaN."""
    kind = _kind(name, logits)
    width = _classes(name, prediction) if kind.has_classes else 1
    indexed = _check_shapes(name, kind, prediction, target)
    predictions, targets = prediction.reshape(-1, width), target.reshape(-1, 1 if indexed else width)
    count = len(predictions) if reduction == "mean" else 1

    value, grad = 0.0 if count else math.nan, np.empty(predictions.shape, prediction.dtype)
    for rows in blocks(len(predictions), width):
        x = predictions[rows].astype(np.float64, copy=False)
        y = _one_hot(targets[rows], width) if indexed else targets[rows].astype(np.float64, copy=False)
        if kind.takes_probabilities:
            rule = (
                f"{name} takes probabilities from 0 to 1, but the prediction holds {{}}. For logits, set logits=True."
            )
            _refuse_any(x, (x < 0) | (x > 1), "BAD_PROBABILITY", rule)
        if kind.takes_labels and not indexed:
            _refuse_any(y, (y < 0) | (y > 1), "BAD_TARGET", f"{name} takes targets from 0 to 1, but one is {{}}.")
        terms, grad_of_sum = kind.formula(for_row_sums(x), for_row_sums(y))
        value += float((terms / count).sum())
        grad[rows] = grad_of_sum / count
    return Loss(value, grad.reshape(prediction.shape))


def _kind(name: str, logits: bool | None) -> _Kind:
    forms = _KINDS[name]
    if logits is None:
        return next(iter(forms.values()))
    if logits not in forms:
        raise invalid("BAD_LOSS", f"{name} takes the prediction as it is; leave out logits={logits}.")
    return forms[logits]


def _classes(name: str, prediction: Array) -> int:
    if prediction.ndim and 1 <= prediction.shape[-1] <= MAX_CLASSES:
        return int(prediction.shape[-1])
    raise invalid(
        "SHAPE_MISMATCH",
        f"{name} takes a prediction of shape (..., classes), with 1 to {MAX_CLASSES:,} classes, "
        f"but this one has shape {prediction.shape}.",
    )


def _check_shapes(name: str, kind: _Kind, prediction: Array, target: Array) -> bool:
    """Whether the target holds class indices. Nothing is broadcast: (n, 1) against (n,) is a classic silent bug."""
    if target.shape == prediction.shape:
        return False
    samples = prediction.shape[:-1]
    if kind.has_classes and target.shape in (samples, (*samples, 1)):
        return True
    indices = f", or class indices of shape {samples}" if kind.has_classes else ""
    raise invalid(
        "SHAPE_MISMATCH",
        f"{name} got a prediction of shape {prediction.shape} and a target of shape {target.shape}; "
        f"pass a target of shape {prediction.shape}{indices}.",
    )


def _one_hot(indices: Array, classes: int) -> Array:
    """indices: (samples, 1)."""
    rule = f"A class index here is a whole number from 0 to {classes - 1}, but the target holds {{}}."
    _refuse_any(indices, (indices < 0) | (indices >= classes) | (indices != np.floor(indices)), "BAD_TARGET", rule)
    rows = np.zeros((len(indices), classes))
    rows[np.arange(len(indices)), indices[:, 0].astype(np.intp)] = 1
    return rows


def _refuse_any(values: Array, wrong: Array, reason: str, message: str) -> None:
    if wrong.any():
        raise invalid(reason, message.format(values[wrong][0]))
