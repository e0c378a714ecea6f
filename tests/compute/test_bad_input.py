import grpc
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import layerlab
from layerlab import GELU, LeakyReLU, Linear, ReLU, Softmax, tensors
from layerlab.transport.address import parse
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1.tensor_pb2 import Tensor

RELU = {"activation": {"kind": "ACTIVATION_KIND_RELU"}}
LAYER = Linear.from_arrays(np.ones((3, 4)), np.ones(3))
WIDENS = Linear.from_arrays(np.ones((50_000, 1)))
NARROWS = Linear.from_arrays(np.ones((1, 50_000)))


@pytest.mark.parametrize(
    ("call", "reason", "words"),
    [
        (
            lambda lab: lab.forward([ReLU(), LAYER], np.ones((2, 5))),
            "SHAPE_MISMATCH",
            ["layers[1]", "(2, 5)", "(3, 4)"],
        ),
        (lambda lab: lab.forward(LAYER, np.ones((10**5, 5))), "SHAPE_MISMATCH", ["(100000, 5)"]),
        (lambda lab: lab.forward(LAYER, 1), "SHAPE_MISMATCH", ["shape ()"]),
        (lambda lab: lab.forward(Softmax(), 1), "SHAPE_MISMATCH", ["Softmax"]),
        (lambda lab: lab.backward(LAYER, np.ones(4), np.ones((1, 3))), "SHAPE_MISMATCH", ["(1, 3)", "(3,)"]),
        (
            lambda lab: lab.param_count([LAYER, ReLU(), Linear(5, 2)]),
            "SHAPE_MISMATCH",
            ["layers[2]", "(3, 4)", "(2, 5)"],
        ),
        (lambda lab: lab.forward(Linear(4, 3), np.ones(4)), "NO_WEIGHTS", ["layers[0]", "lab.init"]),
        (lambda lab: lab.forward([], [1]), "BAD_LAYER", ["1,000"]),
        (lambda lab: lab.forward([ReLU()] * 1001, [1]), "BAD_LAYER", ["1,001"]),
        (lambda lab: lab.forward([ReLU], [1]), "BAD_LAYER", ["ReLU(...)"]),
        (lambda lab: lab.forward("relu", [1]), "BAD_LAYER", ["str"]),
        (lambda lab: lab.forward(ReLU(), [[1], [1, 2]]), "BAD_TENSOR", ["rectangular"]),
        (lambda lab: lab.forward(ReLU(), np.ma.masked_less([1, -1], 0)), "BAD_TENSOR", ["masked", "x.filled"]),
        (lambda lab: lab.forward(ReLU(), list(np.ma.masked_less([[1], [-1]], 0))), "BAD_TENSOR", ["masked"]),
        (lambda lab: Linear(3, 1, np.array([0.5])), "BAD_LAYER", ["True or False", "from_arrays"]),
        (lambda lab: lab.loss("cross_entropy", [1, 2], 0, logits=np.ones(2)), "BAD_ARGUMENT", ["logits"]),
        (lambda lab: lab.forward_many(iter([1, 2])), "BAD_ARGUMENT", ["(net, x)"]),
        (lambda lab: layerlab.connect(50051), "BAD_ARGUMENT", ["localhost:50051"]),
        (lambda lab: lab.forward(ReLU(), np.ones((1,) * 17)), "BAD_TENSOR", ["16 axes"]),
        (lambda lab: lab.forward(ReLU(), [1j]), "BAD_DTYPE", ["complex"]),
        (lambda lab: lab.forward(ReLU(), None), "BAD_DTYPE", ["object"]),
        (lambda lab: lab.forward_many([ReLU(), [1]]), "BAD_ARGUMENT", ["(net, x)"]),
        (lambda lab: lab.collapse([LAYER, ReLU()]), "NOT_LINEAR", ["layers[1]", "relu"]),
        (lambda lab: lab.init(Linear(2, 2), seed=-1), "BAD_ARGUMENT", ["-1"]),
        (lambda lab: lab.init(Linear(2, 2), dtype=int), "BAD_ARGUMENT", ["float32"]),
        (lambda lab: lab.loss("hinge", [1], [1]), "BAD_ARGUMENT", ["mse", "hinge"]),
        (lambda lab: lab.loss("mse", [1, 2], [[1], [2]]), "SHAPE_MISMATCH", ["(2,)", "(2, 1)"]),
        (lambda lab: lab.param_count([Linear(2**31 - 1, 2**31 - 1)] * 3), "BAD_LAYER", ["64-bit"]),
        (lambda lab: lab.init(Linear(10**9, 10**9)), "TOO_LARGE", ["256 MiB"]),
        (lambda lab: lab.forward(WIDENS, np.ones((50_000, 1))), "TOO_LARGE", ["result"]),
        (lambda lab: lab.collapse([NARROWS, WIDENS]), "TOO_LARGE", ["result"]),
        (lambda lab: lab.trace([ReLU()] * 1000, np.ones(50_000)), "TOO_LARGE", ["result"]),
        (lambda lab: lab.backward([WIDENS, *[ReLU()] * 40, NARROWS], *np.ones((2, 250, 1))), "TOO_LARGE", ["between"]),
        (lambda lab: lab.forward([WIDENS, GELU(), NARROWS], np.ones((50_000, 1))), "TOO_MUCH_WORK", ["smaller"]),
        (lambda _: Linear(0, 3), "BAD_LAYER", ["0 and 3"]),
        (lambda _: Linear(2.5, 3), "BAD_LAYER", ["2.5"]),
        (lambda _: Linear.from_arrays(np.ones((3, 4)), np.ones(4)), "SHAPE_MISMATCH", ["(3, 4)", "(4,)"]),
        (lambda _: LeakyReLU(np.nan), "BAD_LAYER", ["finite"]),
        (lambda _: GELU("fast"), "BAD_LAYER", ["tanh"]),
        (lambda _: layerlab.connect("host:port"), "BAD_ADDRESS", ["host:port"]),
        (lambda _: layerlab.connect("layerlab://secret@localhost:1?sha256=ab"), "BAD_ADDRESS", ["copied"]),
        (lambda _: layerlab.connect("localhost:1", token="a\nb"), "BAD_TOKEN", ["Copy"]),
        (lambda _: layerlab.connect("http://lab.invalid", token="secret"), "INSECURE_TOKEN", ["TLS"]),
        (lambda _: layerlab.connect("layerlab://secret@localhost,lab.invalid?tls=0"), "INSECURE_TOKEN", ["TLS"]),
    ],
)
def test_the_sdk_says_what_is_wrong_and_goes_on(lab, call, reason, words):
    with pytest.raises(layerlab.Error) as caught:
        call(lab)
    assert caught.value.reason == reason
    assert all(word in str(caught.value) for word in words), caught.value
    assert "secret" not in str(caught.value)
    assert lab.forward(ReLU(), [2]) == [2]


@pytest.mark.parametrize(
    ("request_fields", "reason"),
    [
        ({"layers": [RELU], "input": {"dtype": 1, "shape": [2], "data": b"1234567"}}, "BAD_TENSOR"),
        ({"layers": [RELU], "input": {"dtype": 1, "shape": [-1, -1], "data": b"1234"}}, "BAD_TENSOR"),
        ({"layers": [RELU], "input": {"dtype": 1, "shape": [0, 2**62]}}, "BAD_TENSOR"),
        ({"layers": [RELU], "input": {"dtype": 1, "data": b"1234", "values": [1]}}, "BAD_TENSOR"),
        ({"layers": [RELU], "input": {"shape": [3], "values": [1]}}, "BAD_TENSOR"),
        ({"layers": [RELU], "input": {"dtype": 9, "values": [1]}}, "BAD_DTYPE"),
        ({"layers": [RELU], "input": {"data": b"1234"}}, "BAD_DTYPE"),
        ({"layers": [RELU]}, "BAD_TENSOR"),
        ({"layers": [{}], "input": {"values": [1]}}, "BAD_LAYER"),
        ({"layers": [{"activation": {"kind": 99}}], "input": {"values": [1]}}, "BAD_LAYER"),
        ({"layers": [{"linear": {"weight": {"values": [1]}}}], "input": {"values": [1]}}, "SHAPE_MISMATCH"),
    ],
)
def test_a_stock_client_gets_a_status_and_a_reason(stub, request_fields, reason):
    with pytest.raises(grpc.RpcError) as caught:
        stub.Forward(pb.ForwardRequest(**request_fields))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert dict(caught.value.trailing_metadata())["layerlab-reason"] == reason


def test_bytes_that_are_no_request(channel):
    with pytest.raises(grpc.RpcError, match="not a valid ForwardRequest"):
        channel.unary_unary("/layerlab.v1.ComputeService/Forward")(b"\xff\xff")


lengths = st.integers(-1, 3) | st.integers(-(2**63), 2**63 - 1)
any_tensor = st.builds(
    Tensor,
    dtype=st.integers(0, 3),
    shape=st.lists(lengths, max_size=3) | st.lists(st.just(1), max_size=70),
    data=st.sampled_from([0, 0, 4, 7, 8, 16, 24]).map(bytes),
    values=st.just([]) | st.lists(st.floats(), max_size=4),
)


@given(any_tensor)
def test_the_decoder_gives_the_declared_array_or_refuses(tensor):
    try:
        array = tensors.decode(tensor)
    except layerlab.InvalidInput:
        return
    assert array.nbytes == len(tensor.data) or array.size == len(tensor.values)
    assert not tensor.shape or array.shape == tuple(tensor.shape)


@given(
    arrays.arrays(st.sampled_from(["f4", "f8"]), arrays.array_shapes(min_dims=0, min_side=0, max_dims=4, max_side=3)),
)
def test_the_codec_keeps_every_bit(array):
    tensors.encode(array, message := Tensor())
    decoded = tensors.decode(message)
    assert (decoded.dtype, decoded.shape, decoded.tobytes()) == (array.dtype, array.shape, array.tobytes())


def test_no_tensor_makes_the_server_fail(stub):
    layers = st.sampled_from([RELU, {"activation": {"kind": "ACTIVATION_KIND_SOFTMAX"}}])
    layers |= st.builds(lambda weight: {"linear": {"weight": weight}}, any_tensor)

    @given(st.lists(layers, min_size=1, max_size=2), any_tensor, st.booleans())
    def holds(stack, x, flag):
        calls = [
            pb.Call(forward={"layers": stack, "input": x, "separate": flag}),
            pb.Call(backward={"layers": stack, "input": x, "grad_output": x}),
            pb.Call(loss={"kind": 1 + flag, "prediction": x, "target": x}),
            pb.Call(collapse={"layers": stack}, chunked=flag),
        ]
        results = [each for reply in stub.Stream(iter([pb.StreamRequest(calls=calls)])) for each in reply.results]
        assert len(results) == len(calls)
        assert all(each.error.code != "INTERNAL" for each in results)

    holds()


@pytest.mark.parametrize(
    ("text", "where", "tls"),
    [
        ("localhost", "localhost:50051", False),
        (" [::1]:7\n", "[::1]:7", False),
        ("Lab.Example.edu:7", "lab.example.edu:7", True),
        ("a:1, b:2", "a:1,b:2", True),
        ("https://localhost/", "localhost:443", True),
        ("http://server:7", "server:7", False),
        (f"<layerlab://t@localhost:7?sha256={'AB' * 32}>", "localhost:7", True),
        ("layerlab://t@lab.example.edu:7", "lab.example.edu:7", True),
    ],
)
def test_addresses_as_people_type_them(text, where, tls):
    address = parse(text)
    assert (str(address), address.tls) == (where, tls)
    assert parse(address.link()) == address
