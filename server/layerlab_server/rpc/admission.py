"""Queues for calls that are mostly Python. Many at once would end no sooner, and would starve Forward."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from layerlab_server.errors import Refusal

_MOST_OWED_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.02  # so that no flood stops admitted work altogether


def overloaded(what: str, retry_after: float = 0.5) -> Refusal:
    message = f"The server is busy with {what}. Try again in {retry_after} s."
    return Refusal("RESOURCE_EXHAUSTED", "OVERLOADED", message, retry_after)


class RightOfWay:
    """Time in which queued calls leave the interpreter to gRPC's one serving thread.

    That thread lets go of the interpreter's lock several times for each call. Against busy Python it would wait up to
    5 ms each time, and so could refuse calls hardly faster than they are answered.
    """

    def __init__(self) -> None:
        self._until = 0.0

    def extend(self, seconds: float) -> None:
        now = time.perf_counter()
        self._until = min(max(self._until, now) + seconds, now + _MOST_OWED_SECONDS)

    def give(self) -> None:
        end = time.perf_counter() + _LONGEST_PAUSE_SECONDS
        while (pause := min(self._until, end) - time.perf_counter()) > 0:
            time.sleep(pause)


right_of_way = RightOfWay()


class Admission:
    """A call is admitted once, before it changes anything. It then gets every turn that it asks for, in order.

    A turn that holds up the line for `patience` seconds goes on beside it. Only one at a time may.
    """

    def __init__(self, what: str, at_once: int, most: int, patience: float | None = None) -> None:
        self._what, self._at_once, self._most, self._patience = what, at_once, most, patience
        self._line: list[threading.Event] = []  # the first `at_once` have their turns
        self._overtaken: threading.Event | None = None
        self._lock = threading.Lock()

    @property
    def nearly_full(self) -> bool:
        """The last places are for calls that are already being read."""
        return len(self._line) >= 0.9 * self._most

    def refusal(self) -> Refusal:
        return overloaded(self._what)

    def admit(self) -> None:
        if len(self._line) >= self._most:
            raise self.refusal()

    @contextmanager
    def turn(self) -> Iterator[None]:
        called = threading.Event()
        with self._lock:
            self._line.append(called)
            must_wait = len(self._line) > self._at_once
        if must_wait:
            self._wait(called)
            right_of_way.give()
        try:
            yield
        finally:
            with self._lock:
                if called is self._overtaken:
                    self._overtaken = None
                else:
                    self._leave(called)

    def _wait(self, called: threading.Event) -> None:
        front = self._line[:1]
        while not called.wait(self._patience):
            with self._lock:
                if self._line[:1] == front and not (self._overtaken or called.is_set()):
                    self._overtaken = front[0]
                    self._leave(front[0])
                front = self._line[:1]

    def _leave(self, called: threading.Event) -> None:
        self._line.remove(called)
        if len(self._line) >= self._at_once:
            self._line[self._at_once - 1].set()


checks = Admission("checks", at_once=1, most=100, patience=0.1)  # a large network can take seconds
# Fewer at once than the database has connections, so that a compute call's token never waits behind these.
course_calls = Admission("course calls", at_once=4, most=300)


@contextmanager
def judging() -> Iterator[None]:
    """Decorates the calls that use the judge."""
    checks.admit()
    with checks.turn():
        yield
