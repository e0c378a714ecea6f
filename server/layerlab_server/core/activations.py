"""The activations, each beside its derivative. To add one, write the pair and list it in `_catalogue`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from layerlab_server.core.arrays import Array, blockwise

FAR = 1000.0


def step(x: Array) -> Array:
    return np.sign(np.maximum(x, 0))


def step_derivative(x: Array) -> Array:
    return 0 * step(x)


def sigmoid(x: Array) -> Array:
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x)))


def sigmoid_derivative(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return small / (1 + small) ** 2


def tanh_derivative(x: Array) -> Array:
    return 4 * sigmoid_derivative(2 * x)


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


def leaky_relu(x: Array, slope: float) -> Array:
    return np.where(x > 0, x, slope * x)


def leaky_relu_derivative(x: Array, slope: float) -> Array:
    return step(x) + slope * (1 - step(x))


def gelu(x: Array) -> Array:
    from scipy.special import ndtr

    return np.maximum(x, -FAR) * ndtr(x)


def gelu_derivative(x: Array) -> Array:
    from scipy.special import ndtr

    x = x.clip(-FAR, FAR)
    return ndtr(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def gelu_tanh(x: Array) -> Array:
    return np.maximum(x, -FAR) * sigmoid(math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x))


def gelu_tanh_derivative(x: Array) -> Array:
    x = x.clip(-FAR, FAR)
    u = math.sqrt(8 / math.pi) * x * (1 + 0.044715 * x * x)
    return sigmoid(u) + x * sigmoid_derivative(u) * math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x * x)


def silu(x: Array) -> Array:
    return np.maximum(x, -FAR) * sigmoid(x)


def silu_derivative(x: Array) -> Array:
    return sigmoid(x) + x.clip(-FAR, FAR) * sigmoid_derivative(x)


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(axis=-1, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class Elementwise:
    function: Callable[[Array], Array]
    derivative: Callable[[Array], Array]

    @np.errstate(all="ignore")
    def forward(self, x: Array) -> Array:
        return blockwise(self.function, x)

    @np.errstate(all="ignore")
    def backward(self, x: Array, grad_output: Array) -> Array:
        return blockwise(lambda x, grad: grad * self.derivative(x), x, grad_output)


class Softmax:
    @np.errstate(all="ignore")
    def forward(self, x: Array) -> Array:
        return softmax(x)

    @np.errstate(all="ignore")
    def backward(self, x: Array, grad_output: Array) -> Array:
        y = softmax(x)
        return y * (grad_output - (grad_output * y).sum(axis=-1, keepdims=True))


Activation = Elementwise | Softmax


def _catalogue(slope: float) -> dict[str, Activation]:
    return {
        "step": Elementwise(step, step_derivative),
        "sigmoid": Elementwise(sigmoid, sigmoid_derivative),
        "tanh": Elementwise(np.tanh, tanh_derivative),
        "relu": Elementwise(relu, step),
        "leaky_relu": Elementwise(partial(leaky_relu, slope=slope), partial(leaky_relu_derivative, slope=slope)),
        "gelu": Elementwise(gelu, gelu_derivative),
        "gelu_tanh": Elementwise(gelu_tanh, gelu_tanh_derivative),
        "silu": Elementwise(silu, silu_derivative),
        "softmax": Softmax(),
    }


NAMES = tuple(_catalogue(0))


@lru_cache
def activation(name: str, slope: float = 0.01) -> Activation:
    """The activation with one of `NAMES`. Only leaky_relu has a slope."""
    return _catalogue(float(slope))[name]
