"""Time and memory at ten times the usual size."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from benchmarks.classroom import write_class
from benchmarks.figures import duration, table, typical_seconds
from benchmarks.grading import CLASS, grade

import layerlab
from layerlab import GELU, Linear, Softmax

MB = 10**6
_WIDTH = 250
_NETS = {"Softmax": [Softmax()], "Linear + GELU": [Linear(_WIDTH, _WIDTH), GELU()]}


def run() -> None:
    rows = [_call(verb, net, size * MB) for verb in ("forward", "backward") for net in _NETS for size in (10, 100)]
    table(["Call", "Input", "Time", "Server's growth ÷ tensors in and out", "Idle server, before and after"], rows)
    table(["Class", "Time", "For each submission", "Peak of all processes"], map(_class, (CLASS, 10 * CLASS)))


def _call(verb: str, net: str, size: int) -> list[str]:
    x = np.random.default_rng(0).standard_normal((size // 4 // _WIDTH, _WIDTH), np.float32)
    inputs = [x] if verb == "forward" else [x, x]
    with layerlab.connect() as lab:
        (server,) = psutil.Process().children()
        call = partial(getattr(lab, verb), lab.init(_NETS[net], dtype=np.float32), *inputs)
        before = server.memory_info().rss
        with _sampling(lambda: server.memory_info().rss, 0.001) as samples:
            call()
        seconds = typical_seconds(call, 0, fewest=4)
        time.sleep(0.2)
        growth = (max(samples) - before) / (size * (len(inputs) + 1))
        idle = f"{before // MB} MB, {server.memory_info().rss // MB} MB"
    return [f"{verb}, {net}", f"{size // MB} MB", duration(seconds), f"{growth:.1f}×", idle]


def _class(size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        expected = write_class(Path(scratch), size, messy=0)
        with _sampling(_memory_of_children, 1) as samples:
            seconds = grade(Path(scratch), Path(scratch, "out"), expected)
    return [f"{size:,}", duration(seconds), duration(seconds / size), f"{max(samples) // MB} MB"]


def _memory_of_children() -> int:
    """A page that several share counts once."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss
    return total


@contextmanager
def _sampling(measure: Callable[[], int], interval: float) -> Iterator[list[int]]:
    samples, done = [measure()], threading.Event()

    def sample() -> None:
        while not done.wait(interval):
            samples.append(measure())

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
