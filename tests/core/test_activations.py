import subprocess
import sys

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

from layerlab_server.core.activations import NAMES, activation
from layerlab_server.core.arrays import BLOCK

# The values at -inf and +inf, then the derivatives there.
LIMITS = {
    "step": ([0, 1], [0, 0]),
    "sigmoid": ([0, 1], [0, 0]),
    "tanh": ([-1, 1], [0, 0]),
    "relu": ([0, inf], [0, 1]),
    "leaky_relu": ([-inf, inf], [0.01, 1]),
    "gelu": ([0, inf], [0, 1]),
    "gelu_tanh": ([0, inf], [0, 1]),
    "silu": ([0, inf], [0, 1]),
}


def both(layer, x):
    return layer.forward(x), layer.backward(x, np.ones_like(x))


@pytest.mark.parametrize("name", NAMES)
def test_backward_agrees_with_central_differences(name, rng, central_differences):
    layer, x, grad = activation(name), 2 * rng.normal(size=(3, 5)), rng.normal(size=(3, 5))
    expected = central_differences(lambda: np.sum(layer.forward(x) * grad), x)
    assert_allclose(layer.backward(x, grad), expected, atol=1e-8)


@pytest.mark.parametrize(("name", "slope"), [("step", 0), ("relu", 0), ("leaky_relu", 0.01)])
def test_zero_belongs_to_the_left_side_of_a_kink(name, slope):
    assert_array_equal(both(activation(name), np.array([0.0, -0.0])), [[0, 0], [slope, slope]])


def test_the_least_positive_number_is_on_the_right_side(dtype):
    assert activation("step").forward(np.array([np.finfo(dtype).smallest_subnormal])) == 1


@pytest.mark.parametrize("slope", [0, 0.25, -1, 3])
def test_leaky_relu_takes_any_slope(slope, dtype):
    y, derivative = both(activation("leaky_relu", np.float64(slope)), np.array([-inf, -2, 2, inf], dtype))
    assert y.dtype == derivative.dtype == dtype
    assert_array_equal(y, [-inf * slope if slope else 0, -2 * slope, 2, inf])
    assert_array_equal(derivative, [slope, slope, 1, 1])


@pytest.mark.parametrize("name", LIMITS)
def test_infinity_gives_the_limit(name, dtype):
    assert_array_equal(both(activation(name), np.array([-inf, inf], dtype)), np.array(LIMITS[name], dtype))


@pytest.mark.parametrize("name", NAMES)
def test_nan_spreads_to_its_own_results_only(name, dtype):
    x = np.array([[nan], [-1], [1]], dtype)
    for result in (*both(activation(name), x), activation(name).backward(np.ones_like(x), x)):
        assert_array_equal(np.isnan(result), np.isnan(x))


@pytest.mark.parametrize("name", NAMES)
def test_every_finite_input_gives_a_finite_result_and_no_warning(name, dtype):
    info = np.finfo(dtype)
    sizes = np.array([0, info.max, *np.ldexp(1.0, np.arange(info.minexp - info.nmant, info.maxexp))], dtype)
    with np.errstate(all="raise"):
        assert np.isfinite(both(activation(name), np.concatenate([sizes, -sizes]))).all()


@pytest.mark.parametrize("name", ["relu", "gelu", "gelu_tanh", "silu"])
def test_the_largest_numbers_pass_or_vanish(name, dtype):
    largest = np.finfo(dtype).max
    assert_array_equal(both(activation(name), np.array([-largest, largest])), [[0, largest], [0, 1]])


def test_softmax_gives_the_limit_at_infinity(dtype):
    x = np.array([[inf, 0, -inf], [inf, inf, 0], [-inf, 5, 5], [-inf, -inf, -inf], [inf, nan, 0]], dtype)
    expected = [[1, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.5], [1 / 3] * 3, [nan] * 3]
    assert_allclose(activation("softmax").forward(x), expected, rtol=1e-6)


@pytest.mark.parametrize("shape", [(1,), (5,), (2, 3, 5), (0,), (0, 5), (5, 0), (3, BLOCK // 2 + 1), (BLOCK + 1, 3)])
@pytest.mark.parametrize("name", NAMES)
def test_shape_and_dtype_are_kept_and_arguments_left_alone(name, shape, dtype, rng):
    x = rng.normal(size=shape).astype(dtype)
    x.flags.writeable = False
    for result in activation(name).forward(x), activation(name).backward(x, x):
        assert (result.shape, result.dtype) == (shape, dtype)
        assert not np.shares_memory(result, x)


@pytest.mark.parametrize("name", LIMITS)
def test_a_single_number_is_an_array_of_no_dimensions(name, dtype):
    for result, expected in zip(*[both(activation(name), np.array(x, dtype)) for x in (0.5, [0.5])], strict=True):
        assert (type(result), result.shape, result.dtype, result) == (np.ndarray, (), dtype, expected[0])


@pytest.mark.parametrize("rows", [2, BLOCK])
@pytest.mark.parametrize("name", NAMES)
def test_a_mix_of_dtypes_gives_float64(name, rows):
    narrow, wide = np.ones((rows, 2), np.float32), np.ones((rows, 2))
    assert activation(name).backward(narrow, wide).dtype == activation(name).backward(wide, narrow).dtype == np.float64


@pytest.mark.parametrize("name", NAMES)
def test_blocks_give_what_small_calls_give(name, dtype, rng):
    layer, (x, grad) = activation(name), rng.normal(size=(2, 7, 1000, 11)).astype(dtype).swapaxes(1, 2)
    assert_allclose(layer.forward(x), [layer.forward(sample) for sample in x], rtol=1e-5)
    assert_allclose(layer.backward(x, grad), list(map(layer.backward, x, grad)), atol=1e-6)


def test_softmax_of_rows_longer_than_a_block(rng):
    x, grad = rng.normal(size=(2, 2, 2 * BLOCK + 5))
    y = np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)
    assert_allclose(activation("softmax").forward(x), y)
    assert_allclose(activation("softmax").backward(x, grad), y * grad - y * (y * grad).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("shape", [(2_000_000,), (200_000, 10)])
@pytest.mark.parametrize("name", NAMES)
def test_scratch_memory_does_not_grow_with_the_input(name, shape, dtype, scratch_bytes):
    layer, x = activation(name), np.ones(shape, dtype)
    layer.forward(x[:1])  # imports are no scratch
    assert scratch_bytes(lambda: layer.forward(x)) < 10 * BLOCK * x.itemsize
    assert scratch_bytes(lambda: layer.backward(x, x)) < 10 * BLOCK * x.itemsize


def test_scipy_is_not_imported_until_a_float64_gelu_needs_it():
    code = """
import sys, numpy as np
from layerlab_server.core import activations, losses, stack
x = np.ones(2, np.float32)
stack.backward([activations.activation(name) for name in activations.NAMES], x, x)
print("scipy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
