"""GELU and its derivative in float32, without SciPy's slow Φ. The readable formulas are in `activations`.

With a = |x|, both follow from the left half of the curve, where each is exp(-a²/2) times something smooth:

    Φ(-a)     = exp(-a²/2) · R(a)               gelu(x)  = max(x, 0) - a · Φ(-a)
    gelu'(-a) = exp(-a²/2) · (ROOT - a) · S(a)  gelu'(a) = 1 - gelu'(-a)

R and S are ratios of polynomials, fitted for the least worst relative error on [0, 14.5]: 4e-7 and 6e-7
(tests/core/fit_gelu.py prints them). Every coefficient is positive, so nothing cancels and the tail stays accurate.
"""

import numpy as np

from layerlab_server.core.arrays import Array


def _constants(*values: float) -> list[Array]:
    """Arrays of no dimensions, which NumPy need not convert at every use."""
    return [np.array(value, np.float32) for value in values]


# From the constant term up. Each polynomial ends with one more term, whose coefficient is 1.
_R_ABOVE = _constants(29.118667, 21.132854, 6.9914729)
_R_BELOW = _constants(23.230796, 35.394763, 22.206924, 6.9861821)
_S_ABOVE = _constants(17.318227, 16.376384, 6.4248319)
_S_BELOW = _constants(10.387486, 12.581886, 5.670134)
_R_SCALE, _S_SCALE = _constants(0.39889852, 0.39891456)

# gelu' is zero at -ROOT, and exp(-a²/2) is zero in float32 from _FAR on.
_ROOT, _FAR, _ZERO, _MINUS_HALF, _INFINITY = _constants(0.75179152, 14.5, 0, -0.5, np.inf)


def gelu(x: Array) -> Array:
    a = _magnitude(x)
    tail = _bell_times_ratio(a, a * _R_SCALE, _R_ABOVE, _R_BELOW)
    y: Array = x.clip(_ZERO, _INFINITY, out=a)
    y -= tail
    return y


def gelu_derivative(x: Array) -> Array:
    a = _magnitude(x)
    left = _bell_times_ratio(a, (_ROOT - a) * _S_SCALE, _S_ABOVE, _S_BELOW)
    # Arithmetic picks the side, since np.where is slow when the signs are mixed.
    left += (x > _ZERO) * (1 - 2 * left)
    return left


def _magnitude(x: Array) -> Array:
    a: Array = np.abs(x)
    return a.clip(_ZERO, _FAR, out=a)


def _bell_times_ratio(a: Array, factor: Array, above: list[Array], below: list[Array]) -> Array:
    """factor · above(a) / below(a) · exp(-a²/2), written over `factor`. Uses up `a`."""
    factor *= _polynomial(a, above)
    factor /= _polynomial(a, below)
    a *= a
    a *= _MINUS_HALF
    factor *= np.exp(a, out=a)
    return factor


def _polynomial(a: Array, coefficients: list[Array]) -> Array:
    total: Array = a + coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total *= a
        total += coefficient
    return total
