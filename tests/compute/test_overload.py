"""How the server stays quick to refuse. How quick is for `make load` to say."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest

from layerlab.transport import channels, wire
from layerlab.v1 import check_pb2
from layerlab_server.rpc import admission
from layerlab_server.rpc.admission import Admission, RightOfWay
from layerlab_server.rpc.server import Server
from layerlab_server.rpc.threads import Threads
from layerlab_server.settings import Limits
from servers import until

DRAW = check_pb2.DrawCasesRequest(exercise={"layer": "relu"}).SerializeToString()


def test_a_full_queue_refuses_on_the_serving_thread_without_a_look_at_token_or_request(monkeypatch, caplog):
    caplog.set_level("INFO", "layerlab_server")
    monkeypatch.setattr(admission, "checks", checks := Admission("checks", at_once=1, most=1))
    monkeypatch.setattr("layerlab_server.rpc.server.tune_process", lambda: None)  # this is pytest's process
    monkeypatch.setattr("layerlab_server.rpc.gate._OVERLOAD_NOTE_SECONDS", 3600)
    tokens, threads, sending = [], [], threading.Event()
    backend = SimpleNamespace(authenticate=tokens.append, course_servicer=None, stop_waiting=lambda: None)
    server = Server(backend, Limits(), True, lambda *_: threads.append(threading.current_thread().name))

    def withheld():
        sending.wait()
        yield DRAW

    with ExitStack() as stack:
        channel = stack.enter_context(channels.local_channel(f"127.0.0.1:{server.bind('127.0.0.1:0')}"))
        server.start()
        stack.callback(server.stop, 0)
        stack.callback(sending.set)
        draw = channel.stream_unary("/layerlab.v1.CheckService/DrawCases")
        with checks.turn():
            for _ in range(3):
                refusal = draw.future(withheld(), timeout=60).exception()
                assert refusal.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
                assert dict(refusal.trailing_metadata()) == {wire.REASON: "OVERLOADED", wire.RETRY_AFTER: "0.5"}
        assert not tokens
        assert "rpc" not in threads
        assert caplog.text.count("OVERLOADED") == 1

        assert check_pb2.DrawCasesResponse.FromString(draw(iter([DRAW]), timeout=60)).cases
        assert (len(tokens), threads[-1]) == (1, "rpc")


class Clock:
    """Time that passes only in sleep."""

    now, meanwhile = 0.0, None

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        if self.meanwhile:
            self.meanwhile()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(admission, "time", clock := Clock())
    monkeypatch.setattr(admission, "right_of_way", RightOfWay())
    return clock


def test_a_queued_call_gives_way_to_arrivals_and_a_lone_one_does_not(clock):
    queue = Admission("checks", at_once=1, most=2)

    def queued():
        with queue.turn():
            return clock.now

    admission.right_of_way.extend(0.001)
    admission.right_of_way.extend(0.002)
    with ThreadPoolExecutor(1) as pool:
        with queue.turn():
            assert clock.now == 0
            second = pool.submit(queued)
            until(lambda: queue.nearly_full)
        assert second.result() == pytest.approx(0.003)


def test_one_slow_check_does_not_hold_up_the_rest_but_two_do():
    def check():
        with admission.judging():
            return True

    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):  # the first round must leave the queue as it found it
            with admission.judging():
                assert pool.submit(check).result(60)
                with admission.judging(), pytest.raises(TimeoutError):
                    (third := pool.submit(check)).result(0.3)
                assert third.result(60)


def test_an_endless_flood_does_not_stop_admitted_work(clock):
    clock.meanwhile = lambda: admission.right_of_way.extend(1)
    clock.meanwhile()
    admission.right_of_way.give()
    assert clock.now == pytest.approx(0.02)


def test_threads_are_bounded_and_most_end_after_a_crowd():
    threads, gone, used = Threads(40, idle_seconds=0.001), threading.Event(), set()

    def call(number):
        used.add(threading.current_thread())
        gone.wait()
        return number

    try:
        calls = [threads.submit(call, number) for number in range(100)]
        until(lambda: len(used) == 40)
    finally:
        gone.set()
    assert [call.result(60) for call in calls] == list(range(100))
    assert len(used) == 40
    until(lambda: sum(thread.is_alive() for thread in used) == 16)
    assert isinstance(threads.submit(int, "one").exception(60), ValueError)
