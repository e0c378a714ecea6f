"""Keeps a channel usable after Ctrl-C or any signal handler's exception, which may land at any step in gRPC."""

import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from layerlab.errors import Error
from layerlab.futures import settle

T = TypeVar("T")


def unlock(interrupt: BaseException) -> None:
    """Releases the condition that it left locked, on which all the channel's threads would wait for good."""
    for frame, _ in traceback.walk_tb(interrupt.__traceback__):
        if frame.f_code in (threading.Condition.__enter__.__code__, threading.Condition.__exit__.__code__):
            with suppress(RuntimeError):  # it was not yet locked, or no longer
                frame.f_locals["self"].release()


def tidy_after(failure: BaseException) -> None:
    """For a failure that leaves the SDK. Raises the interrupt where that broke a `wait` and became a RuntimeError."""
    unlock(failure)
    *_, (innermost, _) = traceback.walk_tb(failure.__traceback__)
    broke_a_wait = isinstance(failure, RuntimeError) and innermost.f_code is threading.Condition.__exit__.__code__
    if broke_a_wait and failure.__context__:
        raise failure.__context__ from None
    if not isinstance(failure, Error):  # notebooks and pytest keep the traceback, and so any generator with a lock
        traceback.clear_frames(failure.__traceback__)


def sheltered(work: Callable[[], T]) -> T:
    """Runs what must not stop halfway outside the main thread, the only one that signals interrupt."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    outcome: Future[T] = Future()
    threading.Thread(target=settle, args=(outcome, work), name="layerlab-sheltered", daemon=True).start()
    return outcome.result()
