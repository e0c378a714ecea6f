"""Mixed use of one default server, with clients that are killed or frozen in the middle of their calls."""

import itertools
import os
import random
import signal
import statistics
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event

import psutil
from benchmarks.figures import table
from benchmarks.load.callers import ACTIONS, calling, crowd, processes, submitting
from benchmarks.load.site import Site, Student, Usage, usage

import layerlab

STUDENTS, SUBMITS_A_SECOND = 200, 2
VANISH_EVERY = 2.0
# A frozen client's connection stays open and silent, like that of a laptop that was shut. The server must end it.
FREEZE_ONE_IN, FROZEN_AT_ONCE = 5, 8
PERIODS = 5
# From the second period to the last. The first is a warm-up, and the rest is how much a busy server wavers.
ALLOWED_GROWTH = Usage(mib=50, threads=15, descriptors=15, processes=2)


def run(seconds: int) -> Iterator[str]:
    with Site() as site:
        server = site.serve()
        students = site.enrol(STUDENTS)
        links, before = [student.link for student in students], usage(server)
        with crowd(
            (submitting, random.choices(students, k=SUBMITS_A_SECOND * seconds), seconds),
            (calling, "Forward", links[:20], 0.5, seconds),
            (calling, "large Forward", links[20:22], 2, seconds),
            (calling, "check", links[22:32], 5, seconds),
        ) as tally:
            samples = _vanish_and_watch(students, server, seconds)
        yield from tally.report()
        print(f"{len(samples)} clients vanished, each with four calls under way.")
        yield from site.audit(students, tally.receipts, exact=False)
        cuts = [len(samples) * number // PERIODS for number in range(PERIODS + 1)]
        periods = [Usage(*map(statistics.median, zip(*samples[a:b], strict=True))) for a, b in itertools.pairwise(cuts)]
        rows = {"Before": before, **{f"Fifth {n}": each for n, each in enumerate(periods, 1)}, "After": usage(server)}
        table(["", "MiB", *map(str.title, Usage._fields[1:])], [[k, *map("{:.0f}".format, v)] for k, v in rows.items()])
        for name, early, late, allowed in zip(Usage._fields, periods[1], periods[-1], ALLOWED_GROWTH, strict=True):
            if late - early > allowed:
                yield f"{name} grew from {early:.0f} to {late:.0f}"


def _vanish_and_watch(students: Sequence[Student], server: psutil.Process, seconds: int) -> list[Usage]:
    """Gives the server's usage after each client."""
    samples: list[Usage] = []
    clients: deque[BaseProcess] = deque()
    end = time.monotonic() + seconds
    try:
        while (start := time.monotonic()) < end or len(samples) < PERIODS:
            busy = processes.Event()
            clients.append(client := processes.Process(target=_keep_busy, args=(random.choice(students), busy)))
            client.start()
            busy.wait(60)
            time.sleep(random.uniform(0.02, 0.3))
            if len(samples) % FREEZE_ONE_IN:
                _kill(clients.pop())
            else:
                os.kill(client.pid, signal.SIGSTOP)
                if len(clients) > FROZEN_AT_ONCE:
                    _kill(clients.popleft())
            time.sleep(max(0, start + VANISH_EVERY - time.monotonic()))
            samples.append(usage(server))
    finally:
        for client in clients:
            _kill(client)
    return samples


def _kill(client: BaseProcess) -> None:
    client.kill()
    client.join()


def _keep_busy(student: Student, busy: Event) -> None:
    def repeat(call: Callable[[], object]) -> None:
        while True:
            with suppress(layerlab.Error):
                call()

    lab = layerlab.connect(student.link)
    calls = [partial(make(), lab) for make in ACTIONS.values()]
    lab.course.caller()
    for call in [*calls, partial(lab.submit, "hw1", student.notebook)]:
        threading.Thread(target=repeat, args=[call], daemon=True).start()
    busy.set()
    time.sleep(60)
