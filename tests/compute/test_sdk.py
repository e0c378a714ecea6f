import asyncio
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

import layerlab
from layerlab import GELU, LeakyReLU, Linear, ReLU, Sigmoid, SiLU, Softmax, Step, Tanh
from layerlab.cli import main
from layerlab.v1.layer_pb2 import ActivationKind
from layerlab_server.core import activations, linear, stack

ACTIVATIONS = [Step(), Sigmoid(), Tanh(), ReLU(), LeakyReLU(0.3), GELU(), GELU("tanh"), SiLU(), Softmax()]


def in_core(net):
    return [
        linear.Linear(each.weight, each.bias) if isinstance(each, Linear) else activations.activation(each.name, 0.3)
        for each in net
    ]


def test_the_sdk_the_schema_and_the_core_have_the_same_activations():
    in_schema = {name.removeprefix("ACTIVATION_KIND_").lower() for name, number in ActivationKind.items() if number}
    assert {each.name for each in ACTIVATIONS} == in_schema == set(activations.NAMES)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("leading", [(), (0,), (1,), (2, 0, 3), (2, 6), (3, 30_001)], ids=str)
def test_calls_give_what_the_core_gives(lab, rng, leading, dtype):
    net = lab.init([Linear(5, 7), GELU(), Linear(7, 4, bias=False), LeakyReLU(0.3), Softmax()], 1, dtype=dtype)
    x, grad = rng.normal(size=(*leading, 5)).astype(dtype), rng.normal(size=(*leading, 4)).astype(dtype)
    core = in_core(net)
    right = stack.backward(core, x, grad)
    expected = [stack.forward(core, x), right.input, *right.params, *stack.trace(core, x)]
    for given in (net, lab.upload(net)):
        grads = lab.backward(given, x, grad)
        for got, want in zip(
            [lab.forward(given, x), grads.input, *grads.params, *lab.trace(given, x)], expected, strict=True
        ):
            assert (got.dtype, got.shape, got.flags.writeable) == (dtype, want.shape, True)
            assert_allclose(got, want, atol=1000 * np.finfo(dtype).eps * np.abs(want).max(initial=1))


@pytest.mark.parametrize("after", [[], [GELU(), LeakyReLU(0.3)], [Softmax()]], ids=str)
@pytest.mark.parametrize(("leading", "bias"), [((), True), ((3, 7), False), ((301,), True)], ids=str)
def test_a_wide_layer_gives_what_the_core_gives(lab, rng, leading, bias, after):
    width = 600_011 // np.prod(leading, dtype=int)
    net = [Linear.from_arrays(rng.normal(size=(width, 3)), rng.normal(size=width) if bias else None), *after]
    x, grad = rng.normal(size=(*leading, 3)), rng.normal(size=(*leading, width))
    grads, right = lab.backward(net, x, grad), stack.backward(in_core(net), x, grad)
    expected = [stack.forward(in_core(net), x), right.input, *right.params]
    for got, want in zip([lab.forward(net, x), grads.input, *grads.params], expected, strict=True):
        assert_allclose(got, want, atol=1e-9)


def test_a_wide_float32_layer_takes_a_float64_gradient(lab, rng):
    net = lab.init([Linear(3, 2000), GELU()], dtype="f4")
    x, grad = rng.normal(size=(301, 3)).astype("f4"), rng.normal(size=(301, 2000))
    grads, right = lab.backward(net, x, grad), stack.backward(in_core(net), x, grad)
    for got, want in zip([grads.input, *grads.params], [right.input, *right.params], strict=True):
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        assert_allclose(got, want, atol=1e-4)


@pytest.mark.parametrize("layer", ACTIVATIONS, ids=repr)
@pytest.mark.parametrize("shape", [(3,), (300_001,), (1001, 301)], ids=str)
def test_an_activation_alone(lab, rng, layer, shape):
    x, grad = rng.normal(size=(2, *shape))
    (core,) = in_core([layer])
    assert_allclose(lab.forward(layer, x), core.forward(x), atol=1e-14)
    assert_allclose(lab.backward(layer, x, grad).input, core.backward(x, grad), atol=1e-14)


@pytest.mark.parametrize(
    "x",
    [-2, [1, -1], np.array([True, False]), np.arange(12.0).reshape(3, 4).T, np.arange(6e5)[::-2], np.ones(2, ">f8")],
    ids=["scalar", "list", "booleans", "transposed", "large view", "big-endian"],
)
def test_whatever_numpy_reads_as_numbers_is_taken(lab, x):
    assert_array_equal(lab.forward(ReLU(), x), np.maximum(x, 0.0), strict=True)


@pytest.mark.parametrize("rows", [2, 200_000])
def test_a_mix_of_dtypes_gives_float64(lab, rows):
    single, double = Linear.from_arrays(np.eye(2, dtype="f4")), Linear.from_arrays(np.eye(2))
    x = np.full((rows, 2), 0.1)
    assert_array_equal(lab.forward(single, x), x, strict=True)
    assert_array_equal(lab.backward(single, x.astype("f4"), x).input, x, strict=True)
    assert lab.forward(double, x.astype("f4")).dtype == np.float64
    assert lab.backward(double, x.astype("f4"), x.astype("f4")).params[0].dtype == np.float64
    assert lab.backward(single, x, x.astype("f4")).input.dtype == np.float64


def test_init_is_seeded_xavier(lab):
    (layer,) = lab.init(Linear(784, 256), seed=3)
    assert layer.weight.std() == pytest.approx(np.sqrt(2 / 1040), rel=0.01)
    assert not layer.bias.any()
    assert [layer] == lab.init(Linear(784, 256), seed=3) != lab.init(Linear(784, 256), seed=4)


def test_layers_are_immutable_values():
    weight = np.ones((2, 3))
    layer = Linear.from_arrays(weight, [1, 2])
    weight[:] = 0
    assert layer.weight.all()
    with pytest.raises(ValueError, match="read-only"):
        layer.weight[0] = 0
    for each in (layer, ReLU(), LeakyReLU()):
        with pytest.raises(AttributeError):
            each.weight = weight
        assert len({each, pickle.loads(pickle.dumps(each))}) == 1
    assert ReLU() != Tanh()


def test_the_lessons_parameter_table(lab):
    count = lab.param_count([Linear(784, 128), Linear(128, 64), Linear(64, 10)])
    assert [each.total for each in count.layers] == [100_480, 8_256, 650]
    assert (count.weights, count.biases, count.total) == (109_184, 202, 109_386)
    assert "109,386</td>" in count._repr_html_()
    assert CliRunner().invoke(main, ["params", "784", "128", "64", "10"]).output == f"{count}\n"
    assert lab.param_count([Linear(10**9, 10**9, bias=False), ReLU()]).total == 10**18


def test_a_stack_displays_without_its_numbers(lab):
    net = lab.init([Linear(784, 128), ReLU()])
    assert repr(net) == "[<Linear(784, 128) with float64 weights>, ReLU()]"
    assert "(128, 784) float64" in lab.upload(net)._repr_html_()


def test_collapse_equals_the_stack(lab, rng):
    net = [Linear.from_arrays(rng.normal(size=(4, 3)), rng.normal(size=4)), Linear.from_arrays(rng.normal(size=(2, 4)))]
    x = rng.normal(size=(5, 3))
    assert_allclose(lab.forward(lab.collapse(lab.upload(net)), x), lab.forward(net, x))


def test_losses(lab):
    value, grad = lab.loss("mse", [1, 3], [0, 0])
    assert (value, list(grad)) == (5, [1, 3])
    assert lab.loss("mse", [1, 3], [0, 0], reduction="sum").value == 10
    assert lab.loss("cross_entropy", [[0, 0]], [1]).value == pytest.approx(np.log(2))
    assert lab.loss("cross_entropy", [[0.75, 0.25]], [1], logits=False).value == pytest.approx(np.log(4))
    assert lab.loss("binary_cross_entropy", [0], [1], logits=True).grad == pytest.approx([-0.5])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(33,), (1, 33), (2, 3, 33), (0, 33)], ids=str)
def test_forward_many_gives_the_very_bits_of_forward(lab, rng, shape, dtype):
    nets = [lab.upload(lab.init([Linear(33, 17), each, Linear(17, 1)], dtype=dtype)) for each in ACTIVATIONS]
    calls = [(net, rng.normal(size=shape).astype(dtype)) for _ in range(300) for net in [*nets, Softmax()][::3]]
    calls += [(net, rng.normal(size=shape).astype(dtype)) for _ in range(3) for net in [*nets, *ACTIVATIONS]]
    outputs = lab.forward_many(calls)
    for index in [*range(0, 1200, 41), *range(1200, len(calls))]:
        assert_array_equal(outputs[index], lab.forward(*calls[index]), strict=True)


def test_many_calls_of_all_sizes_keep_their_order(lab):
    calls = [(ReLU(), np.ones(200_000 if n % 700 == 5 else 2), n) for n in range(1500)]
    grads = lab.backward_many((net, x, x * n) for net, x, n in calls)
    assert [each.input[-1] for each in grads] == list(range(1500))
    assert lab.forward_many([]) == []


def test_one_bad_call_of_many_fails_alone(lab):
    net, good, wide = lab.init(Linear(2, 1)), np.ones(2), np.ones(3)
    calls = [(net, good), (net, wide), (net, "text"), (net, wide), (net, np.ones(10**6)), (net, good)]
    outcomes = lab.forward_many(calls, return_errors=True)
    assert [getattr(each, "reason", None) for each in outcomes] == [
        None, "SHAPE_MISMATCH", "BAD_DTYPE", "SHAPE_MISMATCH", "SHAPE_MISMATCH", None,
    ]  # fmt: skip
    with pytest.raises(layerlab.InvalidInput, match=r"calls\[1\]: The input has shape \(3,\)"):
        lab.forward_many(calls)


def test_threads_share_a_lab(lab):
    with ThreadPoolExecutor(16) as threads:
        assert [y[0] for y in threads.map(lambda n: lab.forward(ReLU(), [n]), range(500))] == list(range(500))


def test_asyncio(server):
    async def calls():
        async with layerlab.aio.connect(server.address) as lab:
            net = await lab.upload(await lab.init([Linear(3, 2), Tanh()]))
            outputs = await asyncio.gather(*(lab.forward(net, np.full(3, n / 100)) for n in range(100)))
            assert_array_equal(outputs, await lab.forward_many([(net, np.full(3, n / 100)) for n in range(100)]))
            with pytest.raises(layerlab.InvalidInput):
                await lab.backward(net, [1], [1])
        lab = await layerlab.aio.connect(server.address)
        assert (await lab.param_count(net)).total == 8
        await lab.close()
        with pytest.raises(layerlab.Error, match="closed"):
            await lab.forward(ReLU(), 1)

    asyncio.run(calls())


def test_the_harness_gets_no_grpc_from_the_package():
    script = "import sys, layerlab.tensors, layerlab.harness.records; sys.exit('grpc' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manual_opens_with_what_really_prints():
    page = (Path(__file__).parents[2] / "docs/sdk.md").read_text(encoding="utf-8")
    source, printed = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == printed


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f8", "i4"])
@pytest.mark.parametrize("shape", [(4,), (2, 4), (0, 4), (5000, 4)], ids=str)
def test_a_loop_of_like_calls_gives_what_each_gives_alone(lab, rng, shape, dtype):
    """From the third time on, both sides fill in a frame. Stacks of one size make messages of one length."""
    nets = [lab.init([Linear(4, 4), each], seed, dtype="f4") for seed, each in enumerate([Tanh(), Step()])]
    for net, resident in [(net, lab.upload(net)) for net in nets] * 4:
        x, grad = (3 * rng.normal(size=(2, *shape))).astype(dtype, order="F")
        short, long = lab.backward(resident, x, grad), lab.backward(net, x, grad)
        expected = [lab.forward(net, x), long.input, *long.params]
        for got, want in zip([lab.forward(resident, x), short.input, *short.params], expected, strict=True):
            assert_array_equal(got, want, strict=True)
            assert got.flags.writeable


def test_a_loop_of_like_forward_many_calls_gives_each_its_own_answer(lab, rng):
    net = lab.upload(lab.init([Linear(33, 17), Tanh()]))
    for inputs in rng.normal(size=(5, 9, 33)):
        assert_array_equal(lab.forward_many((net, x) for x in inputs), [lab.forward(net, x) for x in inputs])


@pytest.mark.parametrize("batch", [1, 9, 64, 700])
def test_an_upload_changes_no_result(lab, rng, batch):
    """The server keeps uploaded float32 weights in two layouts, and picks one by the batch."""
    net = lab.init([Linear(301, 129), GELU(), Linear(129, 97), Linear(97, 3)], dtype="f4")
    x, grad = (rng.normal(size=(batch, width)).astype("f4") for width in (301, 3))
    answers = []
    for given in (net, lab.upload(net)):
        grads = lab.backward(given, x, grad)
        answers.append([lab.forward(given, x), grads.input, *grads.params])
    for sent, uploaded in zip(*answers, strict=True):
        assert (uploaded.shape, uploaded.dtype) == (sent.shape, sent.dtype)
        assert_allclose(uploaded, sent, atol=1e-6 * np.abs(sent).max())


def test_a_pickled_layer_stays_immutable():
    for layer in (Linear(2, 1, bias=False), Linear.from_arrays([[1, 2]], [3])):
        copy = pickle.loads(pickle.dumps(layer))
        assert copy == layer
    assert not copy.weight.flags.writeable


def test_a_file_that_holds_no_certificate_is_named(server):
    with layerlab.connect(server.address, certificate=__file__) as lab, pytest.raises(layerlab.Error) as caught:
        lab.forward(ReLU(), 1)
    assert caught.value.reason == "BAD_CERTIFICATE"
