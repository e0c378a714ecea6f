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
from functools import partial
from typing import Protocol

_WAIT_SECONDS = 2.0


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
