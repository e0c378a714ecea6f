"""What a client made from the schema alone sees."""

import re
import urllib.request

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from layerlab import ReLU
from layerlab.v1 import compute_pb2 as pb

RELU = {"activation": {"kind": "ACTIVATION_KIND_RELU"}}
LINEAR = {"linear": {"weight": {"shape": [1, 2], "values": [2, 3]}, "bias": {"values": [1]}}}


def results(stub, *messages):
    return [result for reply in stub.Stream(iter(messages)) for result in reply.results]


def test_the_reply_takes_the_form_of_the_request(stub):
    typed = stub.Forward(pb.ForwardRequest(layers=[LINEAR], input={"values": [1, 10]})).output
    assert (typed.values, typed.shape, typed.data) == ([33], [1], b"")
    raw = stub.Forward(pb.ForwardRequest(layers=[RELU], input={"dtype": 1, "data": b"\0\0\x80?"})).output
    assert (raw.values, raw.dtype, raw.data) == ([], 1, b"\0\0\x80?")


def test_the_other_unary_calls(stub):
    x = {"values": [1, 10]}
    stack_id = stub.Upload(pb.UploadRequest(layers=[LINEAR, RELU])).stack_id
    grads = stub.Backward(pb.BackwardRequest(stack_id=stack_id, input=x, grad_output={"values": [2]}))
    assert [each.values for each in (grads.grad_input, *grads.grad_params)] == [[4, 6], [2, 20], [2]]
    assert len(stub.Trace(pb.TraceRequest(stack_id=stack_id, input=x)).outputs) == 2
    assert stub.ParamCount(pb.ParamCountRequest(layers=[LINEAR])).total == 3
    assert stub.Collapse(pb.CollapseRequest(layers=[LINEAR])).linear.weight.values == [2, 3]
    assert len(stub.Init(pb.InitRequest(layers=[LINEAR], as_values=True)).layers[0].linear.weight.values) == 2
    assert stub.Loss(pb.LossRequest(kind="LOSS_KIND_MSE", prediction=x, target=x)).grad.values == [0, 0]
    with pytest.raises(grpc.RpcError) as caught:
        stub.Forward(pb.ForwardRequest(stack_id="unknown", input=x))
    assert caught.value.code() == grpc.StatusCode.NOT_FOUND


def test_stacks_that_differ_get_different_ids(stub):
    leaky = [{"activation": {"kind": "ACTIVATION_KIND_LEAKY_RELU", "slope": slope}} for slope in (0.1, 0.2)]
    turned = {"linear": {"weight": {"shape": [2, 1], "values": [2, 3]}}}
    unbiased = {"linear": {"weight": {"shape": [1, 2], "values": [2, 3]}}}
    stacks = [[LINEAR], [LINEAR, RELU], [RELU, LINEAR], leaky[:1], leaky[1:], [turned], [unbiased]]
    assert len({stub.Upload(pb.UploadRequest(layers=each)).stack_id for each in stacks * 2}) == len(stacks)


def test_on_the_stream_one_bad_call_fails_alone(stub):
    good = pb.Call(forward={"layers": [RELU], "input": {"values": [5]}})
    bad = pb.Call(forward={"layers": [LINEAR], "input": {"values": [5]}})
    answered = results(stub, pb.StreamRequest(calls=[good, bad, pb.Call(), good]), pb.StreamRequest(calls=[good]))
    assert [each.error.reason for each in answered] == ["", "SHAPE_MISMATCH", "BAD_REQUEST", "", ""]
    assert answered[-1].forward.output.values == [5]


def test_chunks_of_any_size_fill_a_tensor_and_stray_ones_are_dropped(stub):
    data = np.array([1, -1], "<f4").tobytes()
    call = pb.StreamRequest(
        calls=[{"forward": {"layers": [RELU], "input": {"dtype": 1, "shape": [2]}}, "chunked": True}]
    )
    first, rest, too_long = (pb.StreamRequest(chunk=each) for each in (data[:3], data[3:], data * 2))
    answered = results(stub, first, call, first, rest, call, too_long, call, first)
    assert np.frombuffer(answered[0].forward.output.data, "<f4").tolist() == [1, 0]
    assert [each.error.reason for each in answered] == ["", "BAD_TENSOR", "BAD_TENSOR"]


def test_a_huge_tensor_is_refused_before_its_chunks_come(stub):
    call = {"forward": {"layers": [RELU], "input": {"dtype": 1, "shape": [2**40, 2**40]}}, "chunked": True}
    assert results(stub, pb.StreamRequest(calls=[call]))[0].error.reason == "TOO_LARGE"


@pytest.mark.parametrize(
    "message", [pb.StreamRequest(chunk=bytes(5 << 20)), pb.StreamRequest(calls=[{}] * 1025)], ids=["bytes", "calls"]
)
def test_a_message_past_the_limits_ends_the_stream(stub, message):
    with pytest.raises(grpc.RpcError, match=r"allows 4 MiB|up to 1,024"):
        results(stub, message)


def test_health_and_reflection(server, channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    for service in ("", "layerlab.v1.ComputeService"):
        assert check(health_pb2.HealthCheckRequest(service=service)).status == health_pb2.HealthCheckResponse.SERVING
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert "layerlab.v1.ComputeService" in reflected.get_services()
    assert reflected.FindFileContainingSymbol("layerlab.v1.ComputeService").name == "layerlab/v1/compute.proto"
    assert server.run("health").returncode == 0


def test_metrics_count_the_calls_on_a_stream(server, remote):
    def forwards():
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            return float(
                re.search(r'layerlab_calls_total\{code="OK",method="Forward"\} (\S+)', page.read().decode())[1]
            )

    url = re.search(r"metrics at (\S+)", server.log)[1]
    remote.forward(ReLU(), 1)
    before = forwards()
    remote.forward(ReLU(), 1)
    assert forwards() == before + 1


def test_health_says_what_it_does_not_know_and_refuses_a_huge_request(channel):
    health = health_pb2_grpc.HealthStub(channel)
    for name, code in [("unknown", grpc.StatusCode.NOT_FOUND), ("x" * 20_000, grpc.StatusCode.RESOURCE_EXHAUSTED)]:
        assert health.Check.future(health_pb2.HealthCheckRequest(service=name)).code() == code
