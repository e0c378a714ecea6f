"""Runs a large batch by blocks of rows, so that what lies between the layers stays small."""

import math

import numpy as np

from layerlab_server.core import arrays, stack
from layerlab_server.core.arrays import Array
from layerlab_server.core.linear import Linear
from layerlab_server.engine import columns
from layerlab_server.engine.lanes import in_lanes
from layerlab_server.engine.network import Network

_BLOCK_ELEMENTS = 1 << 18
_FEWEST_ROWS = 256  # with fewer, a matrix product spends its time reading the weight


def block_size(network: Network, x: Array) -> int:
    """How many elements of x go through the layers together."""
    if network.dense:
        return network.in_features * max(_FEWEST_ROWS, _BLOCK_ELEMENTS // network.widest)
    width = x.shape[-1] if network.needs_rows else 1
    return width * max(1, _BLOCK_ELEMENTS // width)


def forward(network: Network, x: Array) -> Array:
    if columns.suit(network, x):
        return columns.forward(network, x)
    size = block_size(network, x)
    if x.size <= size:
        return network.forward(x)
    y = np.empty(network.output_shape(x.shape), network.result_type(x))
    x_rows, y_rows = _matrix(network, x), _matrix(network, y)

    def block(rows: slice) -> None:
        y_rows[rows] = network.forward(x_rows[rows])

    for _ in in_lanes(block, len(x_rows), size // x_rows.shape[1]):
        pass
    return y


def backward(network: Network, x: Array, grad_output: Array) -> stack.Gradients:
    if columns.suit(network, x):
        return columns.backward(network, x, grad_output)
    size = block_size(network, x)
    if x.size <= size:
        return network.backward(x, grad_output)
    grad_input = np.empty(x.shape, network.result_type(x, grad_output))
    x_rows, grad_rows, grad_input_rows = (_matrix(network, each) for each in (x, grad_output, grad_input))

    def block(rows: slice) -> list[Array]:
        grad_input_rows[rows], params = network.backward(x_rows[rows], grad_rows[rows])
        return params

    parts = in_lanes(block, len(x_rows), size // x_rows.shape[1])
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
    layers, outputs = network.layers_for(inputs[0]), []
    for start in range(0, len(inputs), step):  # no more at once than an activation takes in one piece
        x = inputs[start : start + step]
        for layer in layers:
            if isinstance(layer, Linear):  # with three axes, NumPy makes one product for each input
                y = x.reshape(len(x), -1, x.shape[-1]) @ layer.weight.T
                x = (y if layer.bias is None else y + layer.bias).reshape(*x.shape[:-1], -1)
            else:
                x = layer.forward(x)
        outputs.append(x)
    return np.concatenate(outputs)


def _matrix(network: Network, array: Array) -> Array:
    return array.reshape(-1, array.shape[-1] if network.needs_rows else 1)
