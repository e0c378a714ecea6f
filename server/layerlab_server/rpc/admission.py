"""A queue for calls that are mostly Python. Many at once would end no sooner, and would starve Forward."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from layerlab_server.errors import Refusal

_LONGEST_WAIT = 10
_RETRY_SECONDS = 0.5


class Admission:
    """A call is admitted once, before it changes anything, and may then take several turns."""

    def __init__(self, what: str, at_once: int, most: int) -> None:
        self._what, self._most = what, most
        self._turns = threading.Semaphore(at_once)
        self._present: set[int] = set()  # the threads that have a turn, or wait for one

    def admit(self) -> None:
        if len(self._present) >= self._most:
            raise self._overloaded()

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._present.add(threading.get_ident())
        try:
            if not self._turns.acquire(timeout=_LONGEST_WAIT):
                raise self._overloaded()
            try:
                yield
            finally:
                self._turns.release()
        finally:
            self._present.remove(threading.get_ident())

    def _overloaded(self) -> Refusal:
        message = f"The server is busy with {self._what}. Try again in {_RETRY_SECONDS} s."
        return Refusal("RESOURCE_EXHAUSTED", "OVERLOADED", message, _RETRY_SECONDS)


_checks = Admission("checks", at_once=2, most=100)


@contextmanager
def judging() -> Iterator[None]:
    """Decorates the calls that use the judge."""
    _checks.admit()
    with _checks.turn():
        yield
