"""Layers, as immutable values. They describe what to compute; the server computes it."""

import numbers
import sys
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from layerlab.errors import InvalidInput
from layerlab.tensors import Array, as_floats


class Linear:
    """y = x Wᵀ + b. `Linear(784, 128)` has sizes only: `lab.init` or `from_arrays` gives one with weights."""

    __slots__ = ("_bias", "_sizes", "_weight")

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        if not all(isinstance(n, numbers.Integral) and 0 < int(n) < 2**31 for n in (in_features, out_features)):
            raise InvalidInput(
                f"A Linear's sizes are whole numbers from 1 to {2**31 - 1:,}, not {in_features!r:.40} and "
                f"{out_features!r:.40}. For a layer with given weights, use Linear.from_arrays(weight, bias).",
                "BAD_LAYER",
            )
        if not isinstance(bias, numbers.Integral | np.bool_):
            raise InvalidInput(
                f"A Linear's bias is True or False, not {bias!r:.40}. For a layer with a given bias, use "
                "Linear.from_arrays(weight, bias).",
                "BAD_LAYER",
            )
        self._sizes: tuple[int, int, bool] = int(in_features), int(out_features), bool(bias)
        self._weight: Array | None = None
        self._bias: Array | None = None

    @classmethod
    def from_arrays(cls, weight: ArrayLike, bias: ArrayLike | None = None) -> Self:
        """weight: (out_features, in_features); bias: (out_features,) or None. Both are copied."""
        weight = _frozen(weight, "weight")
        bias = None if bias is None else _frozen(bias, "bias")
        if weight.ndim != 2:
            raise InvalidInput(
                f"A Linear's weight has shape (out_features, in_features), but this one has shape {weight.shape}. "
                "For a single neuron, pass one row: [weights].",
                "SHAPE_MISMATCH",
            )
        if bias is not None and bias.shape != weight.shape[:1]:
            raise InvalidInput(
                f"A Linear whose weight has shape {weight.shape} needs a bias of shape {weight.shape[:1]}, not "
                f"{bias.shape}. The weight is laid out (out_features, in_features).",
                "SHAPE_MISMATCH",
            )
        layer = cls(weight.shape[1], weight.shape[0], bias is not None)
        layer._weight, layer._bias = weight, bias
        return layer

    @property
    def in_features(self) -> int:
        return self._sizes[0]

    @property
    def out_features(self) -> int:
        return self._sizes[1]

    @property
    def has_bias(self) -> bool:
        return self._sizes[2]

    @property
    def weight(self) -> Array | None:
        """(out_features, in_features), read-only."""
        return self._weight

    @property
    def bias(self) -> Array | None:
        """(out_features,), read-only."""
        return self._bias

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Linear)
            and self._sizes == other._sizes
            and _same(self._weight, other._weight)
            and _same(self._bias, other._bias)
        )

    def __reduce__(self) -> tuple[object, ...]:
        """A copied or pickled array would be writable, and an uploaded stack could then differ from the server's."""
        if self._weight is None:
            return type(self), self._sizes
        return self.from_arrays, (self._weight, self._bias)

    def __hash__(self) -> int:
        return hash(self._sizes)

    def __str__(self) -> str:
        return f"Linear({self.in_features}, {self.out_features}{'' if self.has_bias else ', bias=False'})"

    def __repr__(self) -> str:
        return str(self) if self._weight is None else f"<{self} with {self._weight.dtype} weights>"

    def _repr_html_(self) -> str:
        from layerlab.stacks import Stack

        return Stack([self])._repr_html_()


def _frozen(values: ArrayLike, name: str) -> Array:
    array = as_floats(values, name).copy()
    array.flags.writeable = False
    return array


def _same(a: Array | None, b: Array | None) -> bool:
    return a is b if a is None or b is None else a.dtype == b.dtype and np.array_equal(a, b, equal_nan=True)


@dataclass(frozen=True)
class Activation:
    @property
    def name(self) -> str:
        """As in the schema's enum and in assignment files."""
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Step(Activation):
    """1 above zero and 0 elsewhere. Its gradient is 0."""


@dataclass(frozen=True)
class Sigmoid(Activation):
    """1 / (1 + e⁻ˣ)."""


@dataclass(frozen=True)
class Tanh(Activation):
    """The hyperbolic tangent."""


@dataclass(frozen=True)
class ReLU(Activation):
    """max(0, x). Its slope at 0 is 0."""


@dataclass(frozen=True)
class SiLU(Activation):
    """x · sigmoid(x)."""


@dataclass(frozen=True)
class Softmax(Activation):
    """eˣ over the sum of eˣ along the last axis."""


@dataclass(frozen=True)
class LeakyReLU(Activation):
    """x above zero and slope · x elsewhere."""

    slope: float = 0.01

    def __post_init__(self) -> None:
        if not isinstance(self.slope, numbers.Real) or not abs(self.slope) <= sys.float_info.max:
            raise InvalidInput(f"LeakyReLU's slope is a finite number, not {self.slope!r:.40}.", "BAD_LAYER")

    @property
    def name(self) -> str:
        return "leaky_relu"


@dataclass(frozen=True, repr=False)
class GELU(Activation):
    """x · Φ(x), exactly or with `approximate="tanh"`."""

    approximate: Literal["none", "tanh"] = "none"

    def __post_init__(self) -> None:
        if not isinstance(self.approximate, str) or self.approximate not in ("none", "tanh"):
            raise InvalidInput(f'GELU\'s approximate is "none" or "tanh", not {self.approximate!r:.40}.', "BAD_LAYER")

    @property
    def name(self) -> str:
        return "gelu_tanh" if self.approximate == "tanh" else "gelu"

    def __repr__(self) -> str:
        return "GELU(approximate='tanh')" if self.approximate == "tanh" else "GELU()"


Layer = Linear | Activation
