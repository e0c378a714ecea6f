"""Relative error against mpmath, in the tails too. `pytest -s` prints the worst errors."""

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from layerlab_server.core.activations import NAMES, activation


def logistic(x):
    return 1 / (1 + mpmath.exp(-x))


EXACT = {
    "step": lambda x: mpf(x > 0),
    "sigmoid": logistic,
    "tanh": mpmath.tanh,
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x: max(x, x / 100),
    "gelu": lambda x: x * mpmath.ncdf(x),
    # (1 + tanh(u)) / 2 as written would need 300 digits in the tail.
    "gelu_tanh": lambda x: x * logistic(2 * mpmath.sqrt(2 / mpmath.pi) * (x + mpf("0.044715") * x**3)),
    "silu": lambda x: x * logistic(x),
}
DERIVATIVE_IS_ZERO_AT = {"gelu": -0.7517915, "gelu_tanh": -0.7524614, "silu": -1.2784645}
REACH = {np.float32: 12, np.float64: 36}


def bound(name, dtype):
    return 1e-12 if dtype is np.float64 else 3e-5 if name == "gelu_tanh" else 1e-5


def worst_errors(name, x, values, derivatives):
    """Relative, but absolute where the exact value underflows and within 0.05 of a derivative's zero."""
    layer, tiny = activation(name), np.finfo(x.dtype).tiny
    near_zero = np.abs(x - DERIVATIVE_IS_ZERO_AT.get(name, np.inf)) < 0.05
    return (
        np.max(np.abs(layer.forward(x) - values) / np.maximum(np.abs(values), tiny)),
        np.max(
            np.abs(layer.backward(x, np.ones_like(x)) - derivatives)
            / np.maximum(np.abs(derivatives), np.where(near_zero, 0.05, float(tiny)))
        ),
    )


def test_every_elementwise_activation_has_an_exact_formula():
    assert {*EXACT, "softmax"} == set(NAMES)


@pytest.mark.parametrize("name", EXACT)
def test_values_and_derivatives_agree_with_mpmath(name, dtype, rng):
    reach, small = REACH[dtype], np.geomspace(1e-20, 1, 40)
    x = np.concatenate([[-reach, reach], rng.uniform(-reach, reach, 700), rng.uniform(-2, 2, 200), small, -small])
    x = x.astype(dtype)
    with mpmath.workdps(60):
        points = [mpf(float(point)) for point in x]
        values = np.array([float(EXACT[name](point)) for point in points])
        derivatives = np.array([float(mpmath.diff(EXACT[name], point)) for point in points])
    errors = worst_errors(name, x, values, derivatives)
    print(f"\n{name} {dtype.__name__}: value {errors[0]:.1e}, derivative {errors[1]:.1e}")
    assert np.max(errors) <= bound(name, dtype)


@pytest.mark.parametrize("name", EXACT)
def test_float32_keeps_its_bound_between_those_points(name):
    x = np.linspace(-12, 12, 1_000_001, dtype=np.float32)
    layer, wide = activation(name), x.astype(np.float64)
    errors = worst_errors(name, x, layer.forward(wide), layer.backward(wide, np.ones_like(wide)))
    assert np.max(errors) <= bound(name, np.float32)


def test_softmax_is_accurate_in_its_smallest_outputs(dtype, rng):
    x = rng.uniform(-REACH[dtype], REACH[dtype], 50).astype(dtype)
    with mpmath.workdps(60):
        powers = [mpmath.exp(float(entry)) for entry in x]
        exact = [float(power / sum(powers)) for power in powers]
    np.testing.assert_allclose(activation("softmax").forward(x), exact, rtol=bound("softmax", dtype))
