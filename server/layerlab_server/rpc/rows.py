"""Runs a large batch by blocks of rows, on all cores, so that what lies between the layers stays small.

Blocks depend on shapes alone, so the number of cores never changes a result.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from layerlab.tensors import Array
from layerlab_server.core import arrays, stack
from layerlab_server.core.linear import Linear
from layerlab_server.rpc.stacks import Network
from layerlab_server.rpc.tuning import CORES

T = TypeVar("T")

LANES = min(CORES, 8)  # blocks of one call that run at once

_BLOCK_ELEMENTS = 1 << 18
_FEWEST_ROWS = 256  # with fewer, a matrix product spends its time reading the weight
_helpers = ThreadPoolExecutor(2 * CORES * LANES, "rows")


def block_size(network: Network, x: Array) -> int:
    """How many elements of x go through the layers together."""
    if network.dense:
        return network.in_features * max(_FEWEST_ROWS, _BLOCK_ELEMENTS // network.widest)
    width = x.shape[-1] if network.needs_rows else 1
    return width * max(1, _BLOCK_ELEMENTS // width)


def forward(network: Network, x: Array) -> Array:
    size = block_size(network, x)
    if x.size <= size:
        return stack.forward(network.layers, x)
    y = np.empty(network.output_shape(x.shape), np.result_type(x, f"f{network.itemsize}"))
    x_rows, y_rows = _matrix(network, x), _matrix(network, y)

    def block(rows: slice) -> None:
        y_rows[rows] = stack.forward(network.layers, x_rows[rows])

    for _ in _in_lanes(block, x_rows, size):
        pass
    return y


def backward(network: Network, x: Array, grad_output: Array) -> stack.Gradients:
    size = block_size(network, x)
    if x.size <= size:
        return stack.backward(network.layers, x, grad_output)
    grad_input = np.empty(x.shape, np.result_type(x, grad_output, f"f{network.itemsize}"))
    x_rows, grad_rows, grad_input_rows = (_matrix(network, each) for each in (x, grad_output, grad_input))

    def block(rows: slice) -> list[Array]:
        grad_input_rows[rows], params = stack.backward(network.layers, x_rows[rows], grad_rows[rows])
        return params

    parts = _in_lanes(block, x_rows, size)
    totals = next(parts)
    with np.errstate(all="ignore"):
        for params in parts:
            for total, grad in zip(totals, params, strict=True):
                total += grad
    return stack.Gradients(grad_input, totals)


@np.errstate(all="ignore")
def forward_separately(network: Network, inputs: Array) -> Array:
    """Each of `inputs` gets the bits that it would get alone, at a fraction of the cost of a call each."""
    step = arrays.BLOCK * network.in_features // max(1, math.prod(inputs.shape[1:]) * network.widest)
    if not inputs.size:
        return forward(network, inputs)
    if step < 2 or inputs[0].size > block_size(network, inputs):
        return np.stack([forward(network, x) for x in inputs])
    outputs = []
    for start in range(0, len(inputs), step):  # no more at once than an activation takes in one piece
        x = inputs[start : start + step]
        for layer in network.layers:
            if isinstance(layer, Linear):  # with three axes, NumPy makes one product for each input
                y = x.reshape(len(x), -1, x.shape[-1]) @ layer.weight.T
                x = (y if layer.bias is None else y + layer.bias).reshape(*x.shape[:-1], -1)
            else:
                x = layer.forward(x)
        outputs.append(x)
    return np.concatenate(outputs)


def _matrix(network: Network, array: Array) -> Array:
    return array.reshape(-1, array.shape[-1] if network.needs_rows else 1)


def _in_lanes(work: Callable[[slice], T], matrix: Array, size: int) -> Iterator[T]:
    step = size // matrix.shape[1]
    for start in range(0, len(matrix), step * LANES):
        own, *others = (slice(at, at + step) for at in range(start, min(start + step * LANES, len(matrix)), step))
        helped = _helpers.map(work, others)
        yield work(own)
        yield from helped
