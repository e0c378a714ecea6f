"""Shares out something scarce, such as memory, and refuses soon when there is none."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from layerlab_server.errors import Refusal
from layerlab_server.rpc.admission import overloaded

_WAIT_SECONDS = 1.0


class Budget:
    """First come, first served, so a large claim is not passed over for ever."""

    def __init__(self, total: int, max_waiting: int) -> None:
        self.total = self._free = total
        self._max_waiting = max_waiting
        self._waiting: dict[threading.Event, int] = {}
        self._lock = threading.Lock()

    def take(self, amount: int) -> None:
        with self._lock:
            if not self._waiting and amount <= self._free:
                self._free -= amount
                return
            if len(self._waiting) >= self._max_waiting:
                raise self._overloaded()
            self._waiting[granted := threading.Event()] = amount
        granted.wait(_WAIT_SECONDS)
        with self._lock:
            if not granted.is_set():
                del self._waiting[granted]
                self._grant()
                raise self._overloaded()

    def give_back(self, amount: int) -> None:
        with self._lock:
            self._free += amount
            self._grant()

    @contextmanager
    def holding(self, amount: int) -> Iterator[None]:
        self.take(amount)
        try:
            yield
        finally:
            self.give_back(amount)

    def _grant(self) -> None:
        while self._waiting and self._waiting[first := next(iter(self._waiting))] <= self._free:
            self._free -= self._waiting.pop(first)
            first.set()

    def _overloaded(self) -> Refusal:
        return overloaded("large calls", round(0.2 + len(self._waiting) / self._max_waiting, 1))
