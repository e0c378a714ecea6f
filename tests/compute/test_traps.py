"""What users of other gRPC services report."""

import asyncio
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import layerlab
from layerlab import Linear, ReLU
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1.compute_pb2_grpc import ComputeServiceStub
from servers import COMMAND, serve, until

RELU = {"activation": {"kind": "ACTIVATION_KIND_RELU"}}
SMALL = pb.StreamRequest(calls=[{"forward": {"layers": [RELU], "input": {"values": [1]}}}])
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


@contextmanager
def script(source, *arguments, **options):
    command = [
        sys.executable,
        "-uc",
        f"import os, sys, time, layerlab\nfrom layerlab import ReLU\n{source}",
        *arguments,
    ]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def frozen(server):
    server.process.suspend()
    try:
        until(lambda: server.process.status() == psutil.STATUS_STOPPED)
        yield
    finally:
        server.process.resume()


def test_a_100_mb_tensor_passes_the_4_mb_default(remote, stub):
    x = np.arange(25_000_000, dtype=np.float32)
    assert np.array_equal(remote.forward(ReLU(), x), x)
    tensor = {"dtype": 1, "shape": x.shape, "data": x.tobytes()}
    assert stub.Forward(pb.ForwardRequest(layers=[RELU], input=tensor)).output.data == tensor["data"]


def test_a_second_server_does_not_share_the_port(server, tmp_path):
    command = [COMMAND, "serve", "--port", str(server.port), "--data-dir", tmp_path]
    second = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert second.returncode == 2
    assert f"Cannot listen on {server.address}" in second.stderr


def test_http_proxy_does_not_capture_localhost(server, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        for address in (None, f"localhost:{server.port}"):
            with layerlab.connect(address) as lab:
                assert lab.forward(ReLU(), [1]) == [1]
        assert not select.select([proxy], [], [], 0)[0]


@pytest.mark.slow
def test_pings_through_a_long_call_are_not_too_many(server):
    def slowly():
        time.sleep(6)  # the call is this long on purpose: gRPC's default hangs up at the third early ping
        yield SMALL

    eager = [("grpc.keepalive_time_ms", 100), ("grpc.http2.max_pings_without_data", 0)]
    with grpc.insecure_channel(server.address, eager) as channel:
        assert len(list(ComputeServiceStub(channel).Stream(slowly()))) == 1


@posix
def test_ctrl_c_ends_a_call_and_the_next_gets_its_own_answer(server):
    source = """
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
lab = layerlab.connect(sys.argv[1], timeout=1000)
print(lab.forward(ReLU(), 1))
input()
try:
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    lab.forward(ReLU(), 2)
except KeyboardInterrupt:
    print("interrupted")
print(lab.forward(ReLU(), 3))
"""
    with script(source, server.address) as learner:
        assert learner.stdout.readline() == "1.0\n"
        with frozen(server):
            print(file=learner.stdin, flush=True)
            assert learner.stdout.readline() == "interrupted\n"
        assert learner.stdout.readline() == "3.0\n"


@posix
def test_a_lab_works_on_both_sides_of_a_fork():
    source = """
import multiprocessing
lab = layerlab.connect()
def relu(n): return int(lab.forward(ReLU(), n))
relu(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(relu, [-1, 2, 3]), relu(4))
print(relu(5))
"""
    with script(source) as learner:
        assert learner.stdout.read() == "[0, 2, 3] 4\n5\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="gRPC supports fork on Linux")
def test_a_fork_while_other_threads_are_calling():
    source = """
import signal
from concurrent.futures import ThreadPoolExecutor
lab, statuses = layerlab.connect(), []
def call(n):
    while len(statuses) < 40:
        assert lab.forward(ReLU(), n) == n
with ThreadPoolExecutor() as threads:
    callers = threads.map(call, range(3))
    for n in range(40):
        lab.forward(ReLU(), n)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(lab.forward(ReLU(), n) != n))
        statuses.append(os.wait()[1])
print(set(statuses), list(callers))
"""
    with script(source) as learner:
        assert learner.stdout.read() == "{0} [None, None, None]\n"


@posix
def test_the_private_server_survives_ctrl_c_and_dies_with_a_killed_parent(tmp_path):
    (tmp_path / "threadpoolctl.py").write_text("raise SystemExit('the server imported a file of the learner')")
    source = """
import signal
lab = layerlab.connect()
signal.signal(signal.SIGINT, signal.SIG_IGN)
print(lab.forward(ReLU(), 1))
input()
os.killpg(0, signal.SIGINT)
if os.fork() == 0:
    sys.stdin.read()
    os._exit(0)
print(lab.forward(ReLU(), 2))
input()
"""
    with script(source, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)}, start_new_session=True) as kernel:
        assert kernel.stdout.readline() == "1.0\n"
        (private,) = kernel.children()
        print(file=kernel.stdin, flush=True)
        assert kernel.stdout.readline() == "2.0\n"
        assert not ended(private)
        kernel.kill()
        until(lambda: ended(private))  # although a forked child of the kernel lives on
    assert not list(tmp_path.glob("layerlab-*"))


def test_the_private_server_wants_its_token_comes_back_and_closes():
    before = set(psutil.Process().children())
    with layerlab.connect() as lab:
        (first,) = set(psutil.Process().children()) - before
        (listening,) = [each.laddr for each in first.net_connections() if each.status == "LISTEN"]
        assert listening.ip.endswith("127.0.0.1")
        with layerlab.connect(f"127.0.0.1:{listening.port}") as stranger, pytest.raises(layerlab.Error) as caught:
            stranger.forward(ReLU(), 1)
        assert caught.value.code == "UNAUTHENTICATED"
        net = lab.upload(ReLU())
        first.kill()
        assert lab.forward(net, [1]) == [1]
    assert not set(psutil.Process().children()) - before


@posix
@pytest.mark.parametrize("size", [1, 5_000_000])
def test_a_server_that_does_not_answer_meets_the_deadline(server, size):
    with layerlab.connect(server.address, timeout=0.3) as lab, frozen(server), pytest.raises(layerlab.Timeout):
        lab.forward(ReLU(), np.ones(size))


@posix
def test_cancelled_asyncio_calls_free_their_threads(server):
    async def calls():
        async with layerlab.aio.connect(server.address, timeout=1000) as lab:
            await lab.forward(ReLU(), 1)
            with frozen(server):
                for n in range(40):
                    with pytest.raises(TimeoutError):
                        await asyncio.wait_for(lab.forward(ReLU(), n), 0.01)
                with pytest.raises(layerlab.InvalidInput):  # needs a thread, but no server
                    await asyncio.wait_for(lab.forward(ReLU(), "text"), 60)
            assert await asyncio.gather(*(lab.forward(ReLU(), n) for n in range(40))) == list(range(40))

    asyncio.run(calls())


def test_an_address_where_nothing_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with layerlab.connect(address) as lab, pytest.raises(layerlab.Unavailable, match=address):
            lab.forward(ReLU(), 1)


@contextmanager
def idle_streams(address, count):
    done = threading.Event()

    def requests():
        yield SMALL
        done.wait()

    with grpc.insecure_channel(address) as channel, ExitStack() as stack:
        stack.callback(done.set)
        streams = []
        for _ in range(count):
            streams.append(ComputeServiceStub(channel).Stream(requests()))
            next(streams[-1])
        yield streams


def test_500_idle_streams_do_not_starve_the_next_caller(server, remote):
    with idle_streams(server.address, 500) as streams:
        assert remote.forward(ReLU(), [1]) == [1]
        assert all(stream.is_active() for stream in streams)


def test_a_small_server_makes_room_and_the_sdk_never_notices(tmp_path):
    with (
        serve(tmp_path, LAYERLAB_MAX_STREAMS="3", LAYERLAB_CACHE_MIB="1") as small,
        layerlab.connect(small.address) as lab,
    ):
        nets = [lab.upload(lab.init(Linear(300, 300), seed)) for seed in range(3)]  # the cache holds one
        x = np.ones((500, 300))
        with idle_streams(small.address, 5) as streams:
            until(streams[0].done)
            calls = [(net, rows, rows) for rows in (x[0], x[:2], x) for net in nets]
            for (net, rows, _), grads in zip(calls, lab.backward_many(calls), strict=True):
                assert np.allclose(grads.input, rows @ net[0].weight)
                assert np.allclose(lab.forward(net, rows), rows @ net[0].weight.T)
        for net in [*[nets[0]] * 4, nets[1], nets[0]]:  # lost in the middle of a loop of like calls
            assert np.allclose(lab.forward(net, x[0]), net[0].weight.sum(axis=1))
        assert "STACK_NOT_FOUND" in small.log


@posix
def test_sigterm_finishes_the_call_in_flight_and_a_restart_goes_unnoticed(tmp_path):
    call = {"forward": {"layers": [RELU], "input": {"dtype": 1, "shape": [1]}}, "chunked": True}
    go_on = threading.Event()

    def requests():
        large = {"forward": {"layers": [RELU], "input": {"dtype": 1, "shape": [1 << 19], "data": bytes(2 << 20)}}}
        yield pb.StreamRequest(calls=[large, call])
        go_on.wait()
        yield pb.StreamRequest(chunk=b"\0\0\x80?")

    with serve(tmp_path, "--grace", "1000") as server, layerlab.connect(server.address) as lab:
        net = lab.upload(ReLU())
        with grpc.insecure_channel(server.address) as channel, idle_streams(server.address, 1) as (idle,):
            in_flight = ComputeServiceStub(channel).Stream(requests())
            next(in_flight)
            watcher = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest())
            assert next(watcher).status == health_pb2.HealthCheckResponse.SERVING  # and must not delay the end
            server.process.send_signal(signal.SIGTERM)
            until(idle.done)
            go_on.set()
            assert next(in_flight).results[0].forward.output.data == b"\0\0\x80?"
            assert server.process.wait(60) == 0
        with ThreadPoolExecutor() as thread:
            restart = thread.submit(server.start)
            assert lab.forward(net, [2]) == [2]
            restart.result()


@pytest.mark.slow
def test_callers_see_no_error_when_a_replica_is_killed(tmp_path):
    with serve(tmp_path / "a") as a, serve(tmp_path / "b") as b, layerlab.connect(f"{a.address},{b.address}") as lab:
        net = lab.upload(ReLU())
        for victim in (a, b):
            with ThreadPoolExecutor(8) as threads:
                outputs = threads.map(lambda n: lab.forward(net, n), range(2000))
                first = [next(outputs) for _ in range(100)]
                victim.kill()
                assert [*first, *outputs] == list(range(2000))
            victim.start()
