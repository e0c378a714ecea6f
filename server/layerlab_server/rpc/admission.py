"""A queue for calls that are mostly Python. Many at once would end no sooner, and would starve Forward."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from layerlab_server.errors import Refusal

_RETRY_SECONDS = 0.5


class Admission:
    """A call is admitted once, before it changes anything. It then gets every turn that it asks for, in order."""

    def __init__(self, what: str, at_once: int, most: int) -> None:
        self._what, self._at_once, self._most = what, at_once, most
        self._line: list[threading.Event] = []  # the first `at_once` have their turns
        self._lock = threading.Lock()

    def admit(self) -> None:
        if len(self._line) >= self._most:
            message = f"The server is busy with {self._what}. Try again in {_RETRY_SECONDS} s."
            raise Refusal("RESOURCE_EXHAUSTED", "OVERLOADED", message, _RETRY_SECONDS)

    @contextmanager
    def turn(self) -> Iterator[None]:
        called = threading.Event()
        with self._lock:
            self._line.append(called)
            must_wait = len(self._line) > self._at_once
        if must_wait:
            called.wait()
        try:
            yield
        finally:
            with self._lock:
                self._line.remove(called)
                if len(self._line) >= self._at_once:
                    self._line[self._at_once - 1].set()


_checks = Admission("checks", at_once=2, most=100)


@contextmanager
def judging() -> Iterator[None]:
    """Decorates the calls that use the judge."""
    _checks.admit()
    with _checks.turn():
        yield
