"""Keeps a loop of small calls on one core in each process, which takes about a third off each call. Linux only.

gRPC hands every message along several Python threads, of which only one can run at a time. Left alone, the system
wakes each on whichever core is idle, and that costs more than a small layer does. So while calls follow each other
closely on one stream, and the process makes or serves no others, the threads of that stream are held together.
"""

import ctypes
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

_GAP_SECONDS = 0.003  # from one call of a loop to the next, at most
_CALLS_OF_A_LOOP = 8
_LOOK_SECONDS = (0.03, 0.1)  # at random, or a client and a server that share a core would leave it together
_CROWDED, _ROOMY = 90, 50  # per cent of a core's time


class Relay(set[threading.Thread]):
    """The threads that pass one stream's messages along."""

    def join(self, message: bytes) -> bytes:
        """Adds this thread. As a serializer or deserializer that changes nothing, it finds gRPC's own."""
        self.add(threading.current_thread())
        return message


class _Affinity:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._relay: Relay | None = None
        self._calls, self._last_call = 0, 0.0
        self._held: tuple[threading.Thread, ...] = ()
        self._allowed: set[int] = set()  # the cores that they get back
        self._core, self._crowded = -1, False  # kept for the next loop, since they took a while to find
        self._watched = False

    def small_call(self, relay: Relay) -> bool:
        """Notes one, and returns whether the relay is held."""
        now = time.monotonic()
        if relay is not self._relay or now - self._last_call > _GAP_SECONDS:
            self.release()
        self._relay, self._last_call = relay, now
        self._calls += 1
        if self._calls == _CALLS_OF_A_LOOP and sys.platform == "linux":
            self._hold(relay)
        return bool(self._held)

    def beside(self, relay: Relay, small_call: Callable[[T], bytes], request: T) -> bytes:
        """Makes the call from the relay's core. This thread is the user's, so it is let go as soon as that returns."""
        if not self.small_call(relay) or self._core not in (allowed := os.sched_getaffinity(0)):
            return small_call(request)
        try:
            os.sched_setaffinity(0, {self._core})
            return small_call(request)
        finally:
            os.sched_setaffinity(0, allowed)

    def release(self) -> None:
        """Comes before other work: that may need every core, and a new thread or process inherits its parent's."""
        self._calls = 0
        if self._held:
            with self._lock:
                _schedule(self._held, self._allowed, politely=False)
                self._held = ()

    def _hold(self, relay: Relay) -> None:
        with self._lock, suppress(OSError, RuntimeError):  # where the system forbids it, calls are merely slower
            if self._held or len(allowed := os.sched_getaffinity(0)) == 1:
                return
            os.sched_setaffinity(0, allowed)
            if not self._watched:
                threading.Thread(target=self._watch, name="layerlab-affinity", daemon=True).start()
                self._watched = True
            self._held, self._allowed = tuple(relay), allowed
            self._move(self._core if self._core in allowed else ctypes.PyDLL(None).sched_getcpu())

    def _move(self, core: int) -> None:
        self._core = core
        _schedule(self._held, {core}, politely=not self._crowded)

    def _watch(self) -> None:
        """Does for held threads what the system no longer can: moves them off a crowded core. Ends with the loop."""
        import psutil

        while True:
            busy: dict[int, float] = {}
            with suppress(OSError):
                busy.update(enumerate(psutil.cpu_percent(_chance.uniform(*_LOOK_SECONDS), percpu=True)))
            with self._lock:
                if not (busy and self._held) or time.monotonic() - self._last_call > _GAP_SECONDS:
                    self.release()
                    self._watched = False
                    return
                roomy = [core for core in self._allowed if busy.get(core, 100) < _ROOMY]
                self._crowded = busy.get(self._core, 0) > _CROWDED
                self._move(_chance.choice(roomy) if roomy and self._crowded else self._core)


def _schedule(threads: Iterable[threading.Thread], cores: set[int], politely: bool) -> None:
    """A polite thread does not push aside the one that wakes it, which still has the interpreter lock."""
    policy = os.SCHED_BATCH if politely else os.SCHED_OTHER
    for thread in threads:
        if thread.is_alive() and thread.native_id:  # an ended thread's id may be another's by now
            with suppress(OSError):
                os.sched_setaffinity(thread.native_id, cores)
                if os.sched_getscheduler(os.getpid()) == os.SCHED_OTHER:  # any other was somebody's choice
                    os.sched_setscheduler(thread.native_id, policy, os.sched_param(0))


_chance = random.SystemRandom()  # leaves the caller's seeded generator alone

affinity = _Affinity()  # one for the process, as its interpreter lock is
if sys.platform == "linux":
    os.register_at_fork(after_in_child=lambda: _Affinity.__init__(affinity))
