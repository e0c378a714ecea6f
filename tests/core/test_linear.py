import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from layerlab_server.core import linear, stack
from layerlab_server.core.linear import Linear

LEADING_AXES = [(), (1,), (4,), (2, 4), (0,), (2, 0)]


def test_a_worked_example():
    x, weight = np.array([[1.0, 2, 3], [4, 5, 6]]), np.array([[1.0, 0, -1], [2, 1, 0]])
    assert linear.forward(x, weight, np.array([10.0, 20])).tolist() == [[8, 24], [8, 33]]
    assert linear.forward(x, weight, None).tolist() == [[-2, 4], [-2, 13]]
    grads = linear.backward(x, weight, np.array([[1.0, 0], [1, 2]]))
    assert [grad.tolist() for grad in grads] == [[[1, 0, -1], [5, 2, -1]], [[5, 7, 9], [8, 10, 12]], [2, 2]]


@pytest.mark.parametrize("sizes", [(5, 3), (1, 3), (5, 1), (1, 1)])
@pytest.mark.parametrize("leading", LEADING_AXES)
def test_backward_agrees_with_central_differences(leading, sizes, rng, central_differences):
    n, m = sizes
    x, weight, bias, grad = (rng.normal(size=shape) for shape in [(*leading, n), (m, n), m, (*leading, m)])
    assert_allclose(linear.forward(x, weight, bias), np.einsum("...i,oi->...o", x, weight) + bias)
    for array, found in zip((x, weight, bias), linear.backward(x, weight, grad), strict=True):
        expected = central_differences(lambda: np.sum(linear.forward(x, weight, bias) * grad), array)
        assert found.shape == array.shape
        assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("leading", LEADING_AXES)
def test_dtype_is_kept_and_arguments_left_alone(leading, dtype):
    x, weight, bias = np.ones((*leading, 5), dtype), np.ones((3, 5), dtype), np.ones(3, dtype)
    x.flags.writeable = weight.flags.writeable = bias.flags.writeable = False
    y = linear.forward(x, weight, bias)
    assert y.shape == (*leading, 3)
    assert {result.dtype for result in (y, *linear.backward(x, weight, y))} == {np.dtype(dtype)}


def test_a_float64_bias_is_not_rounded_to_float32():
    ones = np.ones((2, 2), np.float32)
    assert linear.forward(ones, ones, np.full(2, 1e-12))[0, 0] == 2 + 1e-12


@pytest.mark.parametrize("batch", [1, 4])
@pytest.mark.parametrize("weight_shape", [(1, 1), (3, 1), (1, 3), (3, 3)])
def test_nan_propagates_even_through_zeros(batch, weight_shape, dtype):
    for in_x, in_weight in (np.nan, 0), (0, np.nan):
        x, weight = np.full((batch, weight_shape[1]), in_x, dtype), np.full(weight_shape, in_weight, dtype)
        assert np.isnan(linear.forward(x, weight, None)).all()
        grad_input, grad_weight, _ = linear.backward(x, weight, np.zeros((batch, len(weight)), dtype))
        assert np.isnan(grad_weight if np.isnan(in_x) else grad_input).all()


def test_overflow_gives_infinity_and_no_warning(dtype):
    huge = np.full((2, 2), np.finfo(dtype).max)
    for result in linear.forward(huge, huge, huge[0]), *linear.backward(huge, huge, huge):
        assert_array_equal(result, np.inf)


def test_the_bias_gradient_of_a_long_float32_batch_does_not_drift():
    grad = np.full((1_000_000, 2), 0.1, np.float32)
    assert_allclose(linear.backward(grad, np.eye(2, dtype=np.float32), grad)[2], 100_000, rtol=1e-6)


def test_xavier_has_the_lessons_spread_and_a_zero_bias(dtype, rng):
    weight, bias = linear.xavier(784, 128, rng, dtype=dtype)
    assert (weight.shape, weight.dtype, bias.dtype, bias.tolist()) == ((128, 784), dtype, dtype, [0] * 128)
    assert weight.std() == pytest.approx(np.sqrt(2 / (784 + 128)), rel=0.01)
    assert weight.mean() == pytest.approx(0, abs=1e-3)
    assert linear.xavier(2, 3, rng, bias=False).bias is None


def test_a_seed_gives_the_same_weights_in_either_dtype(dtype):
    def draw(seed, dtype):
        return linear.xavier(300, 200, np.random.default_rng(seed), dtype=dtype).weight

    assert_array_equal(draw(1, dtype), draw(1, np.float64).astype(dtype))
    assert not np.array_equal(draw(1, dtype), draw(2, dtype))


def test_parameter_counts_are_the_lessons_table():
    counts = [linear.param_count(784, 128), linear.param_count(128, 64), linear.param_count(64, 10)]
    assert counts == [(100_352, 128), (8_192, 64), (640, 10)]
    assert [count.total for count in counts] == [100_480, 8_256, 650]
    assert linear.param_count(64, 10, bias=False) == (640, 0)


@pytest.mark.parametrize("biases", ["y", "n", "yyy", "nnn", "ynn", "nyn", "nny"])
def test_a_collapsed_stack_computes_what_the_stack_does(biases, rng):
    layers = [
        Linear(rng.normal(size=(size + 1, size)), rng.normal(size=size + 1) if bias == "y" else None)
        for size, bias in enumerate(biases, start=3)
    ]
    x, one = rng.normal(size=(2, 3)), linear.collapse(layers)
    assert_allclose(linear.forward(x, *one), stack.forward(layers, x))
    assert (one.bias is not None) == ("y" in biases)
