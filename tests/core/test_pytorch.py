"""The same sums, redone by PyTorch's autograd."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import outside
from layerlab_server.core import losses, stack
from layerlab_server.core.activations import NAMES, activation
from layerlab_server.core.linear import Linear

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def torch():
    return outside.package("torch")


def assert_close(ours, theirs):
    tolerance = 1e5 * np.finfo(float).eps if theirs.element_size() == 8 else 2e-5
    assert np.shape(ours) == theirs.shape
    assert_allclose(ours, theirs.detach().numpy(), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("leading", [(), (4,), (2, 4), (0,)])
@pytest.mark.parametrize("name", NAMES)
def test_a_stack(torch, name, leading, dtype, rng):
    functional = torch.nn.functional
    their_activation = {
        "step": lambda z: torch.sign(torch.relu(z)),
        "gelu_tanh": partial(functional.gelu, approximate="tanh"),
        "softmax": partial(functional.softmax, dim=-1),
    }.get(name) or getattr(functional, name)
    *arrays, grad = (
        rng.normal(size=shape).astype(dtype) for shape in [(*leading, 5), (7, 5), 7, (3, 7), (*leading, 3)]
    )
    x, w1, b1, w2 = tensors = [torch.tensor(array, requires_grad=True) for array in arrays]
    y = functional.linear(their_activation(functional.linear(x, w1, b1)), w2)
    y.backward(torch.tensor(grad))

    layers = [Linear(*arrays[1:3]), activation(name), Linear(arrays[3])]
    assert_close(stack.forward(layers, arrays[0]), y)
    grads = stack.backward(layers, arrays[0], grad)
    for ours, tensor in zip([grads.input, *grads.params], tensors, strict=True):
        assert_close(ours, tensor.grad)


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(
    ("name", "logits", "theirs", "targets"),
    [
        ("mse", None, "mse_loss", "soft"),
        ("cross_entropy", None, "cross_entropy", "soft"),
        ("cross_entropy", None, "cross_entropy", "indices"),
        ("binary_cross_entropy", True, "binary_cross_entropy_with_logits", "soft"),
    ],
)
def test_a_loss(torch, name, logits, theirs, targets, scale, reduction, dtype, rng):
    prediction = (scale * rng.normal(size=(6, 5))).astype(dtype)
    target = rng.integers(5, size=6) if targets == "indices" else rng.random((6, 5)).astype(dtype)
    tensor = torch.tensor(prediction, requires_grad=True)
    value = getattr(torch.nn.functional, theirs)(tensor, torch.tensor(target), reduction=reduction)
    value.backward()
    ours = losses.loss(name, prediction, target, reduction, logits)
    assert_close(ours.value, value)
    assert_close(ours.grad, tensor.grad)


def test_binary_cross_entropy_has_pytorchs_floors(torch, dtype):
    prediction, target = np.array(np.meshgrid([0, 1e-30, 1e-9, 0.3, 1 - 1e-7, 1], [0, 0.4, 1]), dtype)
    tensor = torch.tensor(prediction, requires_grad=True)
    value = torch.nn.functional.binary_cross_entropy(tensor, torch.tensor(target))
    value.backward()
    ours = losses.loss("binary_cross_entropy", prediction, target)
    assert_close(ours.value, value)
    assert_allclose(ours.grad, tensor.grad.numpy(), rtol=1e-6)  # PyTorch's 1e-12 is rounded to float32
