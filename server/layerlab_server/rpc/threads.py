"""The threads that calls run on. The standard library's pool would keep all that a crowd once needed."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from layerlab.futures import settle
from layerlab_server.rpc.tuning import release_memory

T = TypeVar("T")
Task = Callable[[], None]

_ALWAYS_READY = 16
_RELEASE_EVERY = 50  # threads that end


class _Caller(threading.local):
    runs_next = False


class Threads(Executor):
    def __init__(self, most: int, idle_seconds: float = 5) -> None:
        self._most, self._idle_seconds, self._alive = most, idle_seconds, 0
        self._idle: dict[threading.Lock, None] = {}  # each one's bell. The last is used first, so the rest can end.
        self._waiting: deque[Task] = deque()
        self._summoned = False
        self._lock = threading.Lock()
        self._caller = _Caller()
        atexit.register(self._wait_until_idle)  # BLAS must not be unloaded in the middle of a product

    def run_next_here(self, here: bool) -> None:
        """Whether what this thread submits next is so short, and so sure not to wait, that it should run it itself."""
        self._caller.runs_next = here

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        task = partial(settle, future, partial(fn, *args, **kwargs))
        if self._caller.runs_next:
            task()
            return future
        with self._lock:
            self._waiting.append(task)
            self._summon()
        return future

    def _summon(self) -> None:
        """One thread at a time, which summons the next: a busy one often comes free first, and a waking is saved."""
        if self._summoned or not self._waiting:
            return
        if self._idle:
            self._idle.popitem()[0].release()
            self._summoned = True
        elif self._alive < self._most:
            with suppress(RuntimeError):  # the system allows no more, so the task waits for a busy one
                threading.Thread(target=self._work, name="rpc", daemon=True).start()
                self._alive, self._summoned = self._alive + 1, True

    def _work(self) -> None:
        bell = threading.Lock()  # rung by releasing it
        bell.acquire()
        summoned = True
        while True:
            with self._lock:
                if summoned:
                    self._summoned = False
                if task := self._waiting.popleft() if self._waiting else None:
                    self._summon()
                else:
                    self._idle[bell] = None
                    may_end = len(self._idle) > _ALWAYS_READY
            if task:
                task()
                task, summoned = None, False  # an idle thread holds nothing
            elif not (summoned := self._sleep(bell, may_end)):
                break
        if self._alive % _RELEASE_EVERY == 0:
            release_memory()

    def _sleep(self, bell: threading.Lock, may_end: bool) -> bool:
        """Whether the thread was summoned. If not, it is struck off."""
        if bell.acquire(timeout=self._idle_seconds if may_end else -1):
            return True
        with self._lock:
            if bell not in self._idle:  # it rang at the last moment
                return bell.acquire()
            del self._idle[bell]
            self._alive -= 1
            return False

    def _wait_until_idle(self) -> None:
        while len(self._idle) < self._alive:
            time.sleep(0.01)
