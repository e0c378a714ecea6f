"""The threads that calls run on. The standard library's pool would keep all that a crowd once needed."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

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
        self._idle: dict[SimpleQueue[Task], None] = {}  # each one's inbox. The last is used first, so the rest can end.
        self._waiting: deque[Task] = deque()
        self._lock = threading.Lock()
        self._caller = _Caller()
        atexit.register(self._wait_until_idle)  # BLAS must not be unloaded in the middle of a product

    def run_next_here(self, here: bool) -> None:
        """Whether what this thread submits next is so short, and so sure not to wait, that it should run it itself."""
        self._caller.runs_next = here

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        task = partial(_settle, future, partial(fn, *args, **kwargs))
        if self._caller.runs_next:
            task()
            return future
        with self._lock:
            if self._idle:
                self._idle.popitem()[0].put(task)
            else:
                self._waiting.append(task)
                if self._alive < self._most:
                    threading.Thread(target=self._work, name="rpc", daemon=True).start()
                    self._alive += 1
        return future

    def _work(self) -> None:
        inbox: SimpleQueue[Task] = SimpleQueue()
        while task := self._next(inbox):
            task()
            del task  # an idle thread holds nothing
        if self._alive % _RELEASE_EVERY == 0:
            release_memory()

    def _next(self, inbox: SimpleQueue[Task]) -> Task | None:
        with self._lock:
            if self._waiting:
                return self._waiting.popleft()
            patience = None if len(self._idle) < _ALWAYS_READY else self._idle_seconds
            self._idle[inbox] = None
        with suppress(Empty):
            return inbox.get(timeout=patience)
        with self._lock:
            if inbox not in self._idle:  # one came at the last moment
                return inbox.get()
            del self._idle[inbox]
            self._alive -= 1
            return None

    def _wait_until_idle(self) -> None:
        while len(self._idle) < self._alive:
            time.sleep(0.01)


def _settle(future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as failure:
        future.set_exception(failure)
