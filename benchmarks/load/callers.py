"""People who use the SDK with its default settings, each on a connection of their own."""

import multiprocessing
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.pool import AsyncResult
from typing import Any

import numpy as np
from benchmarks.figures import duration, table
from benchmarks.load.site import Student

import layerlab

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([__name__, "layerlab.lab", "layerlab.course.client", "layerlab.harness.run"])

USABLE_SECONDS = 1.0  # for 99 in 100 calls of Forward

Action = Callable[[layerlab.Lab], bool]  # whether the answer was right


class Tally:
    def __init__(self) -> None:
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)
        self.errors: list[tuple[str, str]] = []
        self.receipts: Counter[str] = Counter()

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        times, start = self.seconds[name], time.perf_counter()
        try:
            yield
            times.append(time.perf_counter() - start)
        except layerlab.Error as error:
            self.errors.append((name, error.reason))

    def add(self, other: "Tally") -> None:
        for name, times in other.seconds.items():
            self.seconds[name] += times
        self.errors += other.errors
        self.receipts += other.receipts

    def report(self) -> Iterator[str]:
        failed = Counter(name for name, _ in self.errors)
        rows = [
            [name, f"{len(times):,}", *percentiles(times), str(failed[name])] for name, times in self.seconds.items()
        ]
        table(["Call", "Answered", "Median", "99th percentile", "Longest", "Errors"], rows)
        yield from (f"{count} × {name}: {reason}" for (name, reason), count in Counter(self.errors).items())

    def slow_forward(self) -> Iterator[str]:
        if (times := self.seconds["Forward"]) and np.percentile(times, 99) > USABLE_SECONDS:
            yield f"more than 1 in 100 calls of Forward took over {USABLE_SECONDS:g} s"


def percentiles(times: Sequence[float]) -> list[str]:
    """The median, the 99th and the longest."""
    return [duration(each) for each in np.percentile(times, [50, 99, 100])] if times else ["-"] * 3


@contextmanager
def crowd(*groups: tuple[Any, ...]) -> Iterator[Tally]:
    """Runs each function, with its arguments, in a process of its own. The tally is filled when all have ended."""
    tally = Tally()
    with processes.Pool(len(groups)) as pool:
        running: list[AsyncResult[Tally]] = [pool.apply_async(group[0], group[1:]) for group in groups]
        yield tally
        for group in running:
            tally.add(group.get())


def submitting(students: Sequence[Student], seconds: float) -> Tally:
    """Each entry connects at a random moment, submits once, and waits for the marks: by default, for 2 minutes."""
    tally, start = Tally(), time.monotonic()

    def submit(student: Student) -> list[str]:
        with tally.timing("submit"), layerlab.connect(student.link) as lab:
            lab.submit("hw1", student.notebook)
            return [student.id]
        return []

    moments = sorted(random.uniform(0, seconds) for _ in students)
    with ThreadPoolExecutor(len(students)) as pool:
        sent = []
        for student, moment in zip(students, moments, strict=True):
            time.sleep(max(0, start + moment - time.monotonic()))
            sent.append(pool.submit(submit, student))
    tally.receipts.update(name for each in sent for name in each.result())
    return tally


def calling(name: str, links: Iterable[str], every: float, seconds: float) -> Tally:
    """Each link's holder makes that call of ACTIONS again and again, with a pause of about `every` seconds."""
    tally, action, labs = Tally(), ACTIONS[name](), [layerlab.connect(link) for link in links]
    action(labs[0])  # imports are not the server's time
    end = time.monotonic() + seconds

    def keep_calling(lab: layerlab.Lab) -> None:
        pause = random.uniform(0, every)
        with lab:
            while time.monotonic() + pause < end:
                time.sleep(pause)
                with tally.timing(name):
                    if not action(lab):
                        tally.errors.append((name, "a wrong answer"))
                pause = every * random.uniform(0.5, 1.5)

    with ThreadPoolExecutor(len(labs)) as pool:
        list(pool.map(keep_calling, labs))
    return tally


def _forward(batch: int, inputs: int, outputs: int) -> Action:
    rng = np.random.default_rng(0)
    x, weight = rng.random((batch, inputs), np.float32), rng.random((outputs, inputs), np.float32)
    layer, expected = layerlab.Linear.from_arrays(weight, None), x[-1] @ weight.T
    return lambda lab: np.allclose(lab.forward(layer, x)[-1], expected, rtol=1e-3)


class Sigmoid:
    def forward(self, x: Any) -> Any:
        self.y = 0.5 + 0.5 * np.tanh(x / 2)
        return self.y

    def backward(self, grad_output: Any) -> Any:
        return grad_output * self.y * (1 - self.y)


ACTIONS: dict[str, Callable[[], Action]] = {
    "Forward": lambda: _forward(32, 128, 64),
    "large Forward": lambda: _forward(1024, 1024, 512),
    "check": lambda: lambda lab: lab.check(Sigmoid, seed=random.randrange(2**32)).passed,
}
