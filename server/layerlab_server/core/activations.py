"""The activations, each beside its derivative. To add one, write the pair and give it a line in `_catalogue`.

Where a formula differs from the textbook's, it is the same function in a form that neither overflows nor subtracts
two nearly equal numbers. NaN gives NaN, and ±inf gives the limit.
"""

# NumPy annotates most formulas' results as Any.
# mypy: warn-return-any=false

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from layerlab_server.core import fast_gelu
from layerlab_server.core.arrays import Array, blocks, blockwise

# Beyond ±FAR every curve has reached its limit. Clipping x there turns inf · 0, which is NaN, into 0.
FAR = 1000.0


def step(x: Array) -> Array:
    """1 above zero, else 0. Unlike `x > 0`, this keeps a NaN."""
    return np.ceil(x.clip(0.0, 1.0))


def step_derivative(x: Array) -> Array:
    """0 everywhere, at the jump too, which is why a network of steps cannot learn."""
    return 0 * step(x)


def sigmoid(x: Array) -> Array:
    """1 / (1 + e⁻ˣ) = eˣ / (1 + eˣ), which rounds to 1 from x = 40 on."""
    power = np.exp(np.minimum(x, 40.0))
    return power / (1 + power)


def sigmoid_derivative(x: Array) -> Array:
    """σ(x) · (1 - σ(x)) = e⁻ˣ / (1 + e⁻ˣ)², the same at x and -x."""
    power = np.exp(-np.abs(x))
    return power / np.square(1 + power)


def tanh_derivative(x: Array) -> Array:
    """1 - tanh²(x), by way of tanh(x) = 2σ(2x) - 1."""
    return 4 * sigmoid_derivative(2 * x)


def relu(x: Array) -> Array:
    """Its derivative is `step`, so the slope at 0 is 0."""
    return np.maximum(x, 0.0)


def leaky_relu(x: Array, slope: float) -> Array:
    """x above zero, else slope · x."""
    return relu(x) + slope * np.minimum(x, 0.0) if slope else relu(x)


def leaky_relu_derivative(x: Array, slope: float) -> Array:
    """1 above zero, else the slope."""
    above = step(x)
    return above + slope * (1 - above)


def normal_cdf(x: Array) -> Array:
    """Φ(x) = (1 + erf(x / √2)) / 2."""
    from scipy.special import ndtr  # slow to import, and float32 never needs it

    return ndtr(x)


def gelu(x: Array) -> Array:
    """x · Φ(x)."""
    if x.dtype == np.float32:
        return fast_gelu.gelu(x)
    return np.maximum(x, -FAR) * normal_cdf(x)


def gelu_derivative(x: Array) -> Array:
    """Φ(x) + x · φ(x), where φ is the bell curve."""
    if x.dtype == np.float32:
        return fast_gelu.gelu_derivative(x)
    x = x.clip(-FAR, FAR)
    return normal_cdf(x) + x * np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


_C1 = 2 * math.sqrt(2 / math.pi)
_C3 = 0.044715 * _C1


def gelu_tanh(x: Array) -> Array:
    """x/2 · (1 + tanh(√(2/π) · (x + 0.044715x³))) = x · σ(u), where u = C₁x + C₃x³."""
    return np.maximum(x, -FAR) * sigmoid(x * (_C1 + _C3 * x * x))


def gelu_tanh_derivative(x: Array) -> Array:
    """σ(u) + x · σ'(u) · du/dx."""
    x = x.clip(-FAR, FAR)
    cubic = _C3 * x * x
    u = x * (_C1 + cubic)
    return sigmoid(u) + x * (_C1 + 3 * cubic) * sigmoid_derivative(u)


def silu(x: Array) -> Array:
    """x · σ(x)."""
    return np.maximum(x, -FAR) * sigmoid(x)


def silu_derivative(x: Array) -> Array:
    """σ(x) + x · σ'(x)."""
    return sigmoid(x) + x.clip(-FAR, FAR) * sigmoid_derivative(x)


def below_largest(x: Array) -> Array:
    """x - max(x) along the last axis. Softmax is the same after this shift, and exp cannot overflow."""
    largest = x.max(axis=-1, keepdims=True, initial=-np.inf)
    shifted = x - largest
    if np.isinf(largest).any():
        shifted[x == largest] = 0  # not inf - inf: equal infinities share the probability
    return shifted


def softmax(x: Array) -> Array:
    """eˣ / Σ eˣ along the last axis."""
    y = below_largest(x)
    np.exp(y, out=y)
    y /= y.sum(axis=-1, keepdims=True)
    return y


def softmax_backward(x: Array, grad_output: Array) -> Array:
    """y · (grad_output - Σ y · grad_output), where y = softmax(x): every output depends on every input of its row."""
    y = softmax(x.astype(np.result_type(x, grad_output), copy=False))
    parts = [(..., columns) for columns in blocks(x.shape[-1])]  # only a very long row has more than one
    mean_grad = sum((y[part] * grad_output[part]).sum(axis=-1, keepdims=True) for part in parts)
    for part in parts:
        y[part] *= grad_output[part] - mean_grad
    return y


@dataclass(frozen=True)
class Elementwise:
    """An activation that treats each number by itself. x has any shape, and grad_output the same."""

    function: Callable[[Array], Array]
    derivative: Callable[[Array], Array]

    @np.errstate(all="ignore")
    def forward(self, x: Array) -> Array:
        return blockwise(self.function, x)

    @np.errstate(all="ignore")
    def backward(self, x: Array, grad_output: Array) -> Array:
        return blockwise(lambda x, grad_output: grad_output * self.derivative(x), x, grad_output)


@dataclass(frozen=True)
class Rowwise:
    """An activation that mixes the numbers along the last axis. x: (..., features), and grad_output the same."""

    function: Callable[[Array], Array]
    grad_input: Callable[[Array, Array], Array]

    @np.errstate(all="ignore")
    def forward(self, x: Array) -> Array:
        return blockwise(self.function, x, width=x.shape[-1])

    @np.errstate(all="ignore")
    def backward(self, x: Array, grad_output: Array) -> Array:
        return blockwise(self.grad_input, x, grad_output, width=x.shape[-1])


Activation = Elementwise | Rowwise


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
        "softmax": Rowwise(softmax, softmax_backward),
    }


NAMES = tuple(_catalogue(0))


@lru_cache
def activation(name: str, slope: float = 0.01) -> Activation:
    """The activation with one of `NAMES`. Only leaky_relu has a slope."""
    return _catalogue(float(slope))[name]
