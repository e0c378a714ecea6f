"""Gradient descent, with every output, loss and gradient from the service."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from layerlab.errors import InvalidInput
from layerlab.lab import Lab
from layerlab.layers import Layer, Linear
from layerlab.notebook.surroundings import connection
from layerlab.stacks import Layers, Stack, flatten
from layerlab.tensors import Array


@dataclass(frozen=True, repr=False)
class Training:
    net: Stack  # after the last step
    losses: list[float]  # before each step
    gradient_sizes: list[float]  # the length of all the parameters' gradients together

    def __repr__(self) -> str:
        return f"<Training: loss {self.losses[0]:.3g} → {self.losses[-1]:.3g} in {len(self.losses)} steps>"


def train(
    net: Layers,
    x: ArrayLike,
    target: ArrayLike,
    *,
    loss: str = "mse",
    steps: int = 200,
    rate: float = 0.5,
    lab: Lab | None = None,
) -> Training:
    """Each step moves every parameter by `rate` times its gradient over all of x. `net` is left as it was."""
    if not isinstance(steps, int) or steps < 1:
        raise InvalidInput(f"steps is a whole number from 1 up, not {steps!r:.40}.", "BAD_ARGUMENT")
    lab, layers = connection(lab), Stack(flatten(net))
    losses, sizes = [], []
    for _ in range(steps):
        value, grad_output = lab.loss(loss, lab.forward(layers, x), target)
        grads = lab.backward(layers, x, grad_output).params
        losses.append(value)
        sizes.append(float(np.sqrt(sum(np.vdot(grad, grad) for grad in grads))))
        layers = Stack(_stepped(layer, grads, rate) for layer in layers)
    return Training(layers, losses, sizes)


def _stepped(layer: Layer, grads: list[Array], rate: float) -> Layer:
    """Takes this layer's gradients off the front of `grads`."""
    if not isinstance(layer, Linear):
        return layer
    arrays = [array for array in (layer.weight, layer.bias) if array is not None]
    return Linear.from_arrays(*(array - rate * grads.pop(0) for array in arrays))
