"""A loop of small calls holds threads on one core. Nothing else may ever notice."""

import os
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

import layerlab
from layerlab import ReLU
from layerlab.transport.stream import Stream
from servers import until

CORES = os.sched_getaffinity(0) if sys.platform == "linux" else set()
pytestmark = pytest.mark.skipif(len(CORES) < 2, reason="threads are held only on Linux, with several cores")


@pytest.fixture(autouse=True)
def idle_machine():
    if not os.environ.get("CI") and psutil.cpu_percent(0.1) > 50:
        pytest.skip("threads are held only while the machine has time to spare")


def held(process):
    """The threads that lack a core, or have another policy than their process."""
    usual, found = (CORES, os.sched_getscheduler(process.pid)), set()
    for thread in process.threads():
        with suppress(ProcessLookupError):
            if (os.sched_getaffinity(thread.id), os.sched_getscheduler(thread.id)) != usual:
                found.add(thread.id)
    return found


def loop_until_held(lab, process):
    def burst():
        for number in range(200):
            assert lab.forward(ReLU(), [number]) == [number]
            assert os.sched_getaffinity(0) == CORES
        return held(process)

    until(burst)


def test_both_sides_hold_their_threads_and_let_go_when_the_loop_ends(server, remote):
    for process in (server.process, psutil.Process()):
        loop_until_held(remote, process)
        until(lambda: not held(process))  # noqa: B023


def test_threads_that_start_after_a_loop_get_every_core():
    before = set(psutil.Process().children())
    with layerlab.connect() as lab:
        (server,) = set(psutil.Process().children()) - before
        for other_work in (lambda: lab.forward(ReLU(), np.ones(3_000_000)), lambda: lab.check(np.tanh, layer="tanh")):
            loop_until_held(lab, server)
            other_work()
            until(lambda: not held(server))


def test_nothing_is_held_on_a_busy_machine(remote, monkeypatch):
    looks = []

    def busy(seconds, percpu):
        time.sleep(seconds)
        looks.append(held(psutil.Process()))
        return [95.0 if core == min(CORES) else 100.0 for core in range(max(CORES) + 1)]

    until(lambda: "layerlab-affinity" not in [thread.name for thread in threading.enumerate()])
    monkeypatch.setattr(psutil, "cpu_percent", busy)
    while len(looks) < 4:
        remote.forward(ReLU(), [1])
    assert not any(looks)


def test_ctrl_c_in_a_loop_leaves_the_caller_every_core(remote, monkeypatch):
    def interrupted(stream, messages):
        if os.sched_getaffinity(0) != CORES:
            raise KeyboardInterrupt
        return round_trip(stream, messages)

    round_trip = Stream._round_trip
    monkeypatch.setattr(Stream, "_round_trip", interrupted)
    with pytest.raises(KeyboardInterrupt):
        until(lambda: not [remote.forward(ReLU(), [1]) for _ in range(200)])
    assert os.sched_getaffinity(0) == CORES
