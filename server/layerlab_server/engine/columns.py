"""Runs one wide Linear, and the activations after it, by blocks of its outputs.

By rows, every core would read all of the weight, and a batch of a few hundred would keep only one core busy.
"""

import math

import numpy as np

from layerlab_server.core import linear, stack
from layerlab_server.core.activations import Elementwise
from layerlab_server.core.arrays import Array, as_rows, blocks
from layerlab_server.core.linear import Linear
from layerlab_server.engine.lanes import in_lanes
from layerlab_server.engine.network import Network

_BLOCK_ELEMENTS = 1 << 19
_MOST_ROWS = 1024


def suit(network: Network, x: Array) -> bool:
    samples = x.size // network.in_features
    return (
        samples * network.out_features > _BLOCK_ELEMENTS
        and samples <= min(_MOST_ROWS, network.out_features)
        and isinstance(network.layers[0], Linear)
        and all(isinstance(layer, Elementwise) for layer in network.layers[1:])
    )


def forward(network: Network, x: Array) -> Array:
    y = np.empty(network.output_shape(x.shape), network.result_type(x))
    x_rows, y_rows, activations = as_rows(x), as_rows(y), network.layers[1:]

    def block(columns: slice) -> None:
        z = linear.forward(x_rows, *[param[columns] for param in network.params])
        for rows in blocks(*z.shape):
            y_rows[rows, columns] = stack.forward(activations, z[rows])

    for _ in in_lanes(block, network.out_features, _step(y)):
        pass
    return y


@np.errstate(all="ignore")
def backward(network: Network, x: Array, grad_output: Array) -> stack.Gradients:
    """Each block gives its own rows of the parameters' gradients, and its share of the input's."""
    dtype = network.result_type(x, grad_output)
    grad_params = [np.empty(param.shape, dtype) for param in network.params]
    x_rows, grad_rows, activations = as_rows(x), as_rows(grad_output), network.layers[1:]

    def block(columns: slice) -> Array:
        params, grad = [param[columns] for param in network.params], grad_rows[:, columns]
        if activations:
            z = linear.forward(x_rows, *params)
            grad_z = z.astype(dtype, copy=False)  # takes z's place, row by row
            for rows in blocks(*z.shape):
                grad_z[rows] = stack.backward(activations, z[rows], grad[rows]).input
            grad = grad_z
        share, *parts = linear.backward(x_rows, params[0], grad)
        for whole, part in zip(grad_params, parts, strict=False):  # there may be no bias
            whole[columns] = part
        return share

    shares = in_lanes(block, network.out_features, _step(grad_output))
    grad_input = next(shares)
    for share in shares:
        grad_input += share
    return stack.Gradients(grad_input.reshape(x.shape), grad_params)


def _step(output: Array) -> int:
    """A power of two of equal blocks, which most numbers of cores share evenly."""
    count = 1 << math.ceil(math.log2(output.size / _BLOCK_ELEMENTS))
    return math.ceil(int(output.shape[-1]) / count)
