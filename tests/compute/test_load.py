import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import layerlab
from layerlab import GELU, ReLU
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1.compute_pb2_grpc import ComputeServiceStub
from servers import serve, until

RELU = {"activation": {"kind": "ACTIVATION_KIND_RELU"}}
MIB = 1 << 20
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")


def peak(server):
    return int(Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def test_a_full_server_serves_small_calls_and_tells_large_ones_when_to_retry(tmp_path):
    leave = threading.Event()

    def hog():
        """Announces 24 MiB of input, which with its result fills the server, and sends none of it."""
        call = {"forward": {"layers": [RELU], "input": {"dtype": 1, "shape": [6 * MIB]}}}
        yield pb.StreamRequest(calls=[call | {"chunked": True, "accept_chunks": True}])
        leave.wait()

    def refusal():
        try:
            stub.Forward(pb.ForwardRequest(layers=[RELU], input={"dtype": 1, "shape": x.shape, "data": x.tobytes()}))
        except grpc.RpcError as error:
            return error

    x = np.ones(3 * MIB, np.float32)
    with (
        serve(tmp_path, "--memory-mib", "76") as server,
        grpc.insecure_channel(server.address, [("grpc.max_receive_message_length", -1)]) as channel,
        layerlab.connect(server.address) as lab,
        ThreadPoolExecutor() as threads,
    ):
        stub = ComputeServiceStub(channel)
        hogging = stub.Stream(hog())
        try:
            error = until(refusal)
            trailers = dict(error.trailing_metadata())
            assert (error.code(), trailers["layerlab-reason"]) == (grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED")
            assert float(trailers["layerlab-retry-after"]) > 0

            patient = threads.submit(lab.forward, ReLU(), np.ones(5 * MIB, np.float32))
            until(lambda: server.log.count("OVERLOADED") >= 2)
            assert lab.forward(ReLU(), [1]) == [1]
            assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
            assert not patient.done()
        finally:
            hogging.cancel()  # a client that vanishes gives its memory back
            leave.set()
        assert patient.result().all()


@pytest.mark.slow
def test_a_heavy_call_does_not_hold_up_small_ones(server, remote):
    with ThreadPoolExecutor() as threads:
        started = sum(server.process.cpu_times()[:2])
        heavy = threads.submit(remote.forward, [GELU()] * 200, np.full(1_000_000, 3.0))
        until(lambda: sum(server.process.cpu_times()[:2]) > started + 0.1)
        assert remote.forward(ReLU(), [1]) == [1]
        assert not heavy.done()
        assert heavy.result().all()


@linux
@pytest.mark.slow
def test_memory_follows_the_tensors_and_stays_bounded_in_a_rush(tmp_path):
    x = np.ones(25_000_000, np.float32)
    with serve(tmp_path, "--memory-mib", "512") as server, layerlab.connect(server.address, timeout=240) as lab:
        idle = peak(server)
        assert idle < 200 * MIB
        lab.forward(GELU(), x)
        assert peak(server) - idle < 1.5 * (2 * x.nbytes)
        with ThreadPoolExecutor(24) as threads:
            assert all(threads.map(lambda _: lab.forward(ReLU(), x).all(), range(24)))
        assert peak(server) - idle < 800 * MIB  # unbounded, it would be 4,600
        until(lambda: server.process.memory_info().rss < idle + 150 * MIB)


@linux
@pytest.mark.slow
def test_a_rush_of_large_unary_calls_is_not_read_all_at_once(tmp_path):
    payload = pb.ForwardRequest(
        layers=[RELU], input={"dtype": 1, "shape": [7 * MIB], "data": bytes(28 * MIB)}
    ).SerializeToString()

    def call(_):
        with grpc.insecure_channel(server.address, [("grpc.max_receive_message_length", -1)]) as channel:
            return channel.unary_unary("/layerlab.v1.ComputeService/Forward").future(payload).code()

    with serve(tmp_path, "--max-call-mib", "32", "--memory-mib", "256") as server, ThreadPoolExecutor(40) as threads:
        idle = peak(server)
        assert set(threads.map(call, range(40))) <= {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}
        assert peak(server) - idle < 1000 * MIB  # unbounded, it would be over 5,000
        assert call(0) == grpc.StatusCode.OK


@linux
@pytest.mark.slow
@pytest.mark.parametrize("method", ["layerlab.v1.ComputeService/Stream", "grpc.health.v1.Health/Check"])
def test_memory_stays_bounded_when_callers_keep_no_limit(tmp_path, method):
    payload, sent = pb.StreamRequest(chunk=bytes(30 * MIB)).SerializeToString(), []

    def oversized():
        sent.append(True)
        yield payload

    with (
        serve(tmp_path, "--max-call-mib", "32", "--memory-mib", "64", "--cache-mib", "1") as server,
        grpc.insecure_channel(server.address) as channel,
        layerlab.connect(server.address) as lab,
    ):
        grpc.channel_ready_future(channel).result()
        server.process.suspend()  # so that all the messages arrive together
        calls = [channel.stream_stream(f"/{method}")(oversized()) for _ in range(64)]
        until(lambda: len(sent) == len(calls))
        server.process.resume()
        assert grpc.StatusCode.OK not in {call.code() for call in calls}
        assert peak(server) < 1400 * MIB  # the ceiling is 874, and the messages are 1,920
        assert lab.forward(ReLU(), [1]) == [1]
