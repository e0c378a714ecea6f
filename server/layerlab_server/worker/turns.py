"""Who gets the grader next."""

import heapq
import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Turns:
    def __init__(self, width: int) -> None:
        self.width = self._free = width
        self._changed = threading.Condition()
        self._line: list[tuple[bool, int]] = []
        self._numbers = itertools.count()

    @contextmanager
    def take(self, *, urgent: bool, alone: bool = False) -> Iterator[None]:
        """Urgent work goes first, and otherwise the first to come. A turn taken alone overlaps with no other."""
        needed = self.width if alone else 1
        with self._changed:
            ticket = not urgent, next(self._numbers)
            heapq.heappush(self._line, ticket)
            self._changed.wait_for(lambda: self._line[0] == ticket and self._free >= needed)
            heapq.heappop(self._line)
            self._free -= needed
            if self._free:
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._free += needed
                self._changed.notify_all()
