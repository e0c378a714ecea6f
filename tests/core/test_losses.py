import math

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

from layerlab_server.core.activations import activation
from layerlab_server.core.arrays import BLOCK
from layerlab_server.core.losses import MAX_CLASSES, loss
from layerlab_server.errors import Refusal

CE, BCE = "cross_entropy", "binary_cross_entropy"
every_form = pytest.mark.parametrize(
    ("name", "logits"), [("mse", None), (CE, True), (CE, False), (BCE, False), (BCE, True)]
)


@pytest.mark.parametrize(
    ("name", "prediction", "target", "value", "grad"),
    [
        ("mse", [[1, 2], [3, 4]], [[1, 0], [0, 4]], 13 / 4, [[0, 1], [1.5, 0]]),
        ("mse", 3, 1, 4, 4),
        (CE, [[0, 0], [0, math.log(3)]], [0, 1], math.log(8 / 3) / 2, [[-0.25, 0.25], [0.125, -0.125]]),
        (CE, [7, 7], 1, math.log(2), [0.5, -0.5]),
        (BCE, [0.5, 0.25], [1, 0], math.log(8 / 3) / 2, [-1, 2 / 3]),
    ],
)
def test_worked_examples(name, prediction, target, value, grad):
    found = loss(name, np.array(prediction, float), np.array(target, float))
    assert found.value == pytest.approx(value)
    assert_allclose(found.grad, grad)


@every_form
@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("shape", [(5,), (3, 5), (2, 3, 5)])
def test_the_gradient_agrees_with_central_differences(name, logits, reduction, shape, rng, central_differences):
    prediction, target = rng.uniform(0.05, 0.95, (2, *shape))
    expected = central_differences(lambda: loss(name, prediction, target, reduction, logits).value, prediction)
    assert_allclose(loss(name, prediction, target, reduction, logits).grad, expected, atol=1e-7)


@pytest.mark.parametrize(("name", "count"), [("mse", 30), (BCE, 30), (CE, 6)])
def test_what_the_mean_is_over(name, count, rng):
    prediction, target = rng.random((2, 2, 3, 5))
    assert loss(name, prediction, target, "sum").value == pytest.approx(count * loss(name, prediction, target).value)


@pytest.mark.parametrize("logits", [True, False])
@pytest.mark.parametrize("index_dtype", [np.int64, np.float32])
@pytest.mark.parametrize("index_shape", [(2, 3), (2, 3, 1)])
def test_class_indices_equal_one_hot_rows(logits, index_dtype, index_shape, rng):
    prediction, indices = rng.random((2, 3, 5)), rng.integers(5, size=(2, 3))
    found = loss(CE, prediction, indices.astype(index_dtype).reshape(index_shape), logits=logits)
    np.testing.assert_equal(tuple(found), tuple(loss(CE, prediction, np.eye(5)[indices], logits=logits)))


@pytest.mark.parametrize(("name", "squash"), [(CE, "softmax"), (BCE, "sigmoid")])
def test_logits_and_probabilities_give_one_loss(name, squash, rng):
    x, target, layer = rng.normal(size=(3, 5)), rng.random((3, 5)), activation(squash)
    fused, apart = loss(name, x, target, logits=True), loss(name, layer.forward(x), target, logits=False)
    assert fused.value == pytest.approx(apart.value)
    assert_allclose(fused.grad, layer.backward(x, apart.grad))


@pytest.mark.parametrize(
    ("name", "logits", "prediction", "target", "value", "grad"),
    [
        ("mse", None, [2.0**100], [0], 2.0**200, [2.0**101]),
        (CE, True, [1e4, -1e4], 1, 2e4, [1, -1]),
        (CE, True, [2.0**127, -(2.0**127)], 1, 2.0**128, [1, -1]),
        (CE, True, [0, -inf], 0, 0, [0, 0]),
        (CE, True, [inf, 0], 0, 0, [0, 0]),
        (CE, True, [inf, 0], 1, inf, [1, -1]),
        (CE, False, [0, 1], 0, 100, [-1e12, 0]),
        (CE, False, [0, 1], 1, 0, [0, -1]),
        (BCE, False, [0, 1, 0, 1], [0, 1, 1, 0], 200, [0, 0, -1e12, 1e12]),
        (BCE, True, [1e4, -1e4, 1e4], [0, 1, 1], 2e4, [1, -1, 0]),
        (BCE, True, [50], [1], math.exp(-50), [-math.exp(-50)]),
        (BCE, True, [inf, -inf], [1, 0], 0, [0, 0]),
        (BCE, True, [inf, -inf], [0, 1], inf, [1, -1]),
    ],
)
def test_extreme_inputs(name, logits, prediction, target, value, grad, dtype):
    found = loss(name, np.array(prediction, dtype), np.array(target, dtype), "sum", logits)
    assert_allclose(found.value, value)
    assert_allclose(found.grad, grad)


@every_form
def test_nan_propagates(name, logits):
    for prediction, target in ([[nan], [0.5]], [[0.0], [1]]), ([[0.5], [0.5]], [[nan], [1]]):
        value, grad = loss(name, np.array(prediction), np.array(target), logits=logits)
        assert math.isnan(value)
        assert_array_equal(np.isnan(grad), [[True], [False]])


@every_form
def test_an_empty_batch_has_a_sum_but_no_mean(name, logits):
    empty = np.ones((0, 3))
    assert loss(name, empty, empty, "sum", logits).value == 0
    value, grad = loss(name, empty, empty, "mean", logits)
    assert math.isnan(value)
    assert grad.shape == (0, 3)


@every_form
def test_a_large_batch_is_the_sum_of_its_parts_in_little_memory(name, logits, dtype, rng, scratch_bytes):
    prediction, target = rng.random((2, 1000, 7)).astype(dtype)
    repeats = 50 * BLOCK // prediction.size
    large = np.tile(prediction, (repeats, 1)), np.tile(target, (repeats, 1))
    large[0].flags.writeable = large[1].flags.writeable = False
    part, whole = loss(name, prediction, target, "sum", logits), loss(name, *large, "sum", logits)
    assert whole.value == pytest.approx(repeats * part.value, rel=1e-12)
    assert whole.grad.dtype == dtype
    assert_allclose(whole.grad[-1000:], part.grad, rtol=1e-6)
    assert scratch_bytes(lambda: loss(name, *large, logits=logits).grad) < 120 * BLOCK


@pytest.mark.parametrize(
    ("name", "logits", "prediction", "target", "reason", "words"),
    [
        ("mse", None, [[1], [2]], [1, 2], "SHAPE_MISMATCH", r"shape \(2, 1\) and a target of shape \(2,\)"),
        ("mse", True, [1], [1], "BAD_LOSS", "leave out logits=True"),
        (CE, None, [[1, 2, 3]], [0, 1], "SHAPE_MISMATCH", r"or class indices of shape \(1,\)"),
        (CE, None, 1, 0, "SHAPE_MISMATCH", r"has shape \(\)"),
        (CE, None, [[]], [0], "SHAPE_MISMATCH", r"has shape \(1, 0\)"),
        (CE, None, np.zeros(MAX_CLASSES + 1), 0, "SHAPE_MISMATCH", "1 to 1,048,576 classes"),
        *[
            (CE, None, [[1, 2]], [bad], "BAD_TARGET", f"0 to 1, but the target holds {bad}")
            for bad in (2, -1, 0.5, nan)
        ],
        (CE, None, [[1, 2]], [[0, 2]], "BAD_TARGET", "from 0 to 1, but one is 2"),
        (CE, False, [[-1, 1]], [0], "BAD_PROBABILITY", "holds -1.0. For logits, set logits=True"),
        (BCE, None, [1.5], [1], "BAD_PROBABILITY", "holds 1.5"),
        (BCE, True, [1.5], [-1], "BAD_TARGET", "one is -1"),
    ],
)
def test_bad_input_is_refused(name, logits, prediction, target, reason, words):
    with pytest.raises(Refusal, match=words) as refusal:
        loss(name, np.array(prediction, float), np.array(target, float), logits=logits)
    assert (refusal.value.code, refusal.value.reason) == ("INVALID_ARGUMENT", reason)
