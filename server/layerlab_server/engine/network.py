"""A stack that is ready to run."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from layerlab_server.core import activations, stack
from layerlab_server.core.arrays import Array
from layerlab_server.core.linear import Linear
from layerlab_server.errors import invalid

_WORTH_A_COPY = 1 << 13  # weights
# Up to this many multiply-adds, BLAS rounds by how the weight is stored, and an upload should not change a result.
_SMALL_PRODUCT = 10**6


class Dense(NamedTuple):
    """A Linear as a request gave it, perhaps by its sizes alone."""

    position: int
    in_features: int
    out_features: int
    has_bias: bool
    params: Linear | None

    def __str__(self) -> str:
        return f"layers[{self.position}], Linear({self.in_features}, {self.out_features}),"

    @property
    def shape(self) -> tuple[int, int]:
        return self.out_features, self.in_features


class Named(NamedTuple):
    name: str
    slope: float


class Network:
    """A stack with all its weights, and the sums from which the cost of a call follows in a few steps."""

    def __init__(self, given: Sequence[Dense | Named]) -> None:
        self._given = given
        self.dense = [layer for layer in given if isinstance(layer, Dense)]
        self.layers: list[stack.Layer] = []
        self.params: list[Array] = []
        self.in_features = width = self.dense[0].in_features if self.dense else 1
        self.widest, self.all_widths, self.needs_rows = width, 0, bool(self.dense)
        for layer in given:
            if isinstance(layer, Named):
                self.layers.append(activations.activation(*layer))
                self.needs_rows |= isinstance(self.layers[-1], activations.Rowwise)
            elif layer.params:
                self.layers.append(layer.params)
                self.params += [each for each in layer.params if each is not None]
                width = layer.out_features
            else:
                raise invalid(
                    "NO_WEIGHTS",
                    f"{layer} has no weights yet. Draw them with lab.init (the Init call), or give a weight of "
                    f"shape {layer.shape} with Linear.from_arrays.",
                )
            self.widest, self.all_widths = max(self.widest, width), self.all_widths + width
        self.out_features = width
        self.param_size = sum(each.size for each in self.params)
        self.itemsize = max((each.itemsize for each in self.params), default=4)
        self.nbytes = sum(each.nbytes for each in self.params) + 2048 * len(self.layers)  # a layer is never free
        self._by_column, self._by_column_from = self.layers, 0

    def copy_by_column(self) -> None:
        """Keeps float32 weights a second time, stored by column, which makes a forward product a quarter faster."""
        self._by_column = list(self.layers)
        for position, layer in enumerate(self.layers):
            if isinstance(layer, Linear) and layer.weight.itemsize == 4 and layer.weight.size >= _WORTH_A_COPY:
                self._by_column[position] = Linear(np.asfortranarray(layer.weight), layer.bias)
                self._by_column_from = max(self._by_column_from, 2 + _SMALL_PRODUCT // layer.weight.size)
                self.nbytes += layer.weight.nbytes

    def forward(self, x: Array) -> Array:
        return stack.forward(self.layers_for(x), x)

    def backward(self, x: Array, grad_output: Array) -> stack.Gradients:
        return stack.chain_rule(self.layers, stack.inputs(self.layers_for(x), x), grad_output)

    def layers_for(self, x: Array) -> list[stack.Layer]:
        """With the copies of the weights that suit a forward pass of this batch."""
        suits = x.size >= self._by_column_from * self.in_features and x.itemsize == self.itemsize == 4
        return self._by_column if suits else self.layers

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.dense:
            if shape and shape[-1] == self.in_features:
                return (*shape[:-1], self.out_features)
            first = self.dense[0]
            raise invalid(
                "SHAPE_MISMATCH",
                f"The input has shape {shape}, but {first} has a weight of shape {first.shape} and takes "
                f"{self.in_features} features. Pass shape ({self.in_features},) or (batch, {self.in_features}).",
            )
        if self.needs_rows and not (shape and shape[-1]):
            raise invalid("SHAPE_MISMATCH", f"Softmax needs shape (..., classes), but the input has shape {shape}.")
        return shape

    def result_type(self, *arrays: Array) -> np.dtype[Any]:
        return np.result_type(*arrays, f"f{self.itemsize}")

    def digest(self) -> str:
        outline = [layer if isinstance(layer, Named) else layer[:4] for layer in self._given]
        hashed = hashlib.sha256(repr((outline, [each.itemsize for each in self.params])).encode())
        for each in self.params:
            hashed.update(each.data)
        return hashed.hexdigest()
