"""Layers in a row: one loop forward, and the same loop reversed. The caller sees to it that the shapes chain."""

from collections.abc import Sequence
from typing import NamedTuple

from layerlab_server.core import linear
from layerlab_server.core.activations import Activation
from layerlab_server.core.arrays import Array
from layerlab_server.core.linear import Linear

Layer = Linear | Activation


class Gradients(NamedTuple):
    input: Array
    params: list[Array]  # in layer order: each Linear's weight gradient, then its bias gradient if it has a bias


def forward(layers: Sequence[Layer], x: Array) -> Array:
    for layer in layers:
        x = linear.forward(x, layer.weight, layer.bias) if isinstance(layer, Linear) else layer.forward(x)
    return x


def trace(layers: Sequence[Layer], x: Array) -> list[Array]:
    """Every layer's output: for a neuron, z and then a."""
    outputs = []
    for layer in layers:
        x = forward([layer], x)
        outputs.append(x)
    return outputs


def backward(layers: Sequence[Layer], x: Array, grad_output: Array) -> Gradients:
    return chain_rule(layers, inputs(layers, x), grad_output)


def inputs(layers: Sequence[Layer], x: Array) -> list[Array]:
    """What each layer is given. Its gradients depend on that alone, so the last layer's output is never computed."""
    return [x, *trace(layers[:-1], x)]


def chain_rule(layers: Sequence[Layer], inputs: list[Array], grad_output: Array) -> Gradients:
    """From the last layer to the first. Empties `inputs` on the way, which frees them."""
    grad, params = grad_output, []
    for layer in reversed(layers):
        if isinstance(layer, Linear):
            grad, grad_weight, grad_bias = linear.backward(inputs.pop(), layer.weight, grad)
            params += [grad_weight] if layer.bias is None else [grad_bias, grad_weight]
        else:
            grad = layer.backward(inputs.pop(), grad)
    return Gradients(grad, params[::-1])
