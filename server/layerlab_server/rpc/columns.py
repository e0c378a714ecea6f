"""Runs one wide Linear, and the activations after it, by blocks of its outputs.

By rows, every core would read all of the weight, and a batch of a few hundred would keep only one core busy.
"""

import math

import numpy as np

from layerlab.tensors import Array
from layerlab_server.core import stack
from layerlab_server.core.activations import Elementwise
from layerlab_server.core.linear import Linear
from layerlab_server.rpc.lanes import in_lanes
from layerlab_server.rpc.stacks import Network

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

    def block(columns: slice) -> None:
        y[..., columns] = stack.forward(_part(network, columns), x)

    for _ in in_lanes(block, network.out_features, _step(y)):
        pass
    return y


@np.errstate(all="ignore")
def backward(network: Network, x: Array, grad_output: Array) -> stack.Gradients:
    """Each block gives its own rows of the parameters' gradients, and its share of the input's."""
    dtype = network.result_type(x, grad_output)
    params = [np.empty(param.shape, dtype) for param in network.params]

    def block(columns: slice) -> Array:
        grads = stack.backward(_part(network, columns), x, grad_output[..., columns])
        for whole, part in zip(params, grads.params, strict=True):
            whole[columns] = part
        return grads.input

    shares = in_lanes(block, network.out_features, _step(grad_output))
    grad_input = next(shares)
    for share in shares:
        grad_input += share
    return stack.Gradients(grad_input, params)


def _part(network: Network, columns: slice) -> list[stack.Layer]:
    return [Linear(*[param[columns] for param in network.params]), *network.layers[1:]]


def _step(output: Array) -> int:
    """A power of two of equal blocks, which most numbers of cores share evenly."""
    blocks = 1 << math.ceil(math.log2(output.size / _BLOCK_ELEMENTS))
    return math.ceil(int(output.shape[-1]) / blocks)
