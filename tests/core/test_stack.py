from unittest import mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from layerlab_server.core import linear, stack
from layerlab_server.core.activations import NAMES, activation
from layerlab_server.core.linear import Linear


def test_a_neuron_gives_z_and_then_a():
    neuron = [Linear(np.array([[1.2, 2.0]]), np.array([0.5])), activation("sigmoid")]
    z, a = stack.trace(neuron, np.array([1.0, -2.0]))
    assert_allclose([z, a], [[-2.3], [1 / (1 + np.exp(2.3))]])
    assert_array_equal(stack.forward(neuron, np.array([1.0, -2.0])), a)


@pytest.mark.parametrize("leading", [(), (2,), (2, 3), (0,)])
@pytest.mark.parametrize("name", NAMES)
def test_backward_agrees_with_central_differences(name, leading, rng, central_differences):
    w1, b1, w2, w3, b3 = params = [rng.normal(size=shape) for shape in [(4, 5), 4, (6, 4), (3, 6), 3]]
    layers = [activation("tanh"), Linear(w1, b1), activation(name), Linear(w2), Linear(w3, b3), activation("silu")]
    x, grad = rng.normal(size=(*leading, 5)), rng.normal(size=(*leading, 3))
    grads = stack.backward(layers, x, grad)
    for array, found in zip([x, *params], [grads.input, *grads.params], strict=True):
        assert found.shape == array.shape
        assert_allclose(found, central_differences(lambda: np.sum(stack.forward(layers, x) * grad), array), atol=1e-6)


def test_an_empty_stack_changes_nothing():
    x, grad = np.array([1.0]), np.array([2.0])
    assert (stack.forward([], x), stack.trace([], x), stack.backward([], x, grad)) == (x, [], (grad, []))


def test_backward_does_not_compute_the_last_layers_output(rng):
    layers = [linear.xavier(3, 4, rng), activation("relu"), linear.xavier(4, 2, rng)]
    with mock.patch.object(linear, "forward", wraps=linear.forward) as forward:
        stack.backward(layers, np.ones(3), np.ones(2))
    assert forward.call_count == 1
