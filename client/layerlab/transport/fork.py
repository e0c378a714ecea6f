"""Lets a process fork, as multiprocessing and PyTorch's DataLoader do, and use its connections on both sides.

A child hangs if a channel was open at the fork, or a thread was inside gRPC. So channels are closed first.
Each side opens new ones when it next calls, and calls that were under way are retried.
"""

import os
import sys
import threading
import time
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Protocol

import grpc

_WAIT_SECONDS = 2.0
# Whether gRPC itself carries its threads over a fork. Where it does not, it must be left to shut down.
_GRPC_FORKS = sys.platform == "linux" and os.environ.get("GRPC_ENABLE_FORK_SUPPORT", "1").lower() in ("1", "true")


class Forkable(Protocol):
    def pause(self) -> bool:
        """Closes its channels and opens no more. Returns whether any was open."""

    def resume(self, in_child: bool) -> None: ...


_watched: weakref.WeakSet[Forkable] = weakref.WeakSet()
_paused: list[Forkable] = []
_lock = threading.Lock()


def watch(connection: Forkable) -> None:
    with _lock:
        _watched.add(connection)
        if _GRPC_FORKS:
            _anchor()


@cache
def _anchor() -> grpc.Server:
    """A server that never starts and has no port, only to keep gRPC running.

    With its last object gone, gRPC shuts down in the background, and a fork at that moment inherits a held lock.
    """
    return grpc.server(ThreadPoolExecutor())


def _before() -> None:
    _lock.acquire()
    _paused.extend(_watched)
    were_open = [connection.pause() for connection in _paused]
    deadline, quiet = time.monotonic() + _WAIT_SECONDS, 0
    while any(were_open) and quiet < 3 and time.monotonic() < deadline:
        time.sleep(0.003)
        quiet = 0 if _inside_grpc() else quiet + 1


def _inside_grpc() -> bool:
    frames = (frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top))
    return any(frame.f_globals.get("__package__") == "grpc" for frame in frames)


def _after(in_child: bool) -> None:
    while _paused:
        _paused.pop().resume(in_child)
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=partial(_after, False), after_in_child=partial(_after, True))
