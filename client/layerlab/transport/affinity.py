"""Keeps a loop of small calls on one core in each process, which takes about a third off each call. Linux only.

gRPC hands every message along several Python threads, of which only one can run at a time. Left alone, the system
wakes each on whichever core is idle, and that costs more than a small layer does. So while a process does nothing but
quick calls on one stream, that stream's threads are held together. On a busy machine the system knows better.
"""

import os
import random
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")

_CALLS_OF_A_LOOP = 32  # in a row, and as many again within each look
_LOOK_SECONDS = (0.05, 0.1)  # at random, or a client and a server that share a core would leave it together
_LEAST_IDLE = 30  # per cent of a core, of the two idlest together
_WORTH_A_MOVE = 75  # per cent by which another core is less busy

_chance = random.SystemRandom()  # leaves the caller's seeded generator alone


class Relay(set[threading.Thread]):
    """The threads that pass one stream's messages along."""

    def join(self, message: bytes) -> bytes:
        """Adds this thread. As a serializer or deserializer that changes nothing, it finds gRPC's own."""
        self.add(threading.current_thread())
        return message


class _Affinity:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._relay, self._calls = Relay(), 0
        self._watched = False  # stays true where holding cannot work, so that no other watch starts
        self._held: tuple[threading.Thread, ...] = ()
        self._allowed: set[int] = set()  # the cores that they get back
        self._core = -1  # kept for the next loop, since it may have taken a move to find

    def small_call(self, relay: Relay) -> bool:
        """Notes one, and returns whether the relay is held."""
        if relay is not self._relay:
            self.release()
            self._relay = relay
        self._calls += 1
        if self._calls >= _CALLS_OF_A_LOOP and not self._watched and sys.platform == "linux":
            self._start_watching()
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
        if self._watched:
            with self._lock:
                self._let_go()

    def _start_watching(self) -> None:
        import psutil  # only a loop waits for it

        look = partial(psutil.cpu_percent, percpu=True)
        with self._lock, suppress(RuntimeError):  # with no thread to be had, calls are merely slower
            if not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, args=[look], name="layerlab-affinity", daemon=True).start()

    def _watch(self, look: Callable[[float], list[float]]) -> None:
        """Looks at the cores for as long as the loop lasts."""
        with suppress(OSError):
            self._allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, self._allowed)
            while len(self._allowed) > 1:
                calls = self._calls
                shares = look(_chance.uniform(*_LOOK_SECONDS))
                with self._lock:
                    if self._calls < calls + _CALLS_OF_A_LOOP:
                        self.release()
                        self._watched = False
                        return
                    self._place({core: 100 - share for core, share in enumerate(shares) if core in self._allowed})
        with self._lock:
            self._let_go()

    def _place(self, idle: dict[int, float]) -> None:
        if sum(sorted(idle.values())[-2:]) < _LEAST_IDLE:
            self._let_go()
            return
        idlest = max(idle, key=lambda core: (idle[core], _chance.random()))
        if self._core not in idle or idle[idlest] - idle[self._core] > _WORTH_A_MOVE:
            self._core = idlest
        self._held = tuple(self._relay)
        _schedule(self._held, {self._core}, os.SCHED_BATCH)  # so that none pushes aside its waker, which has the GIL

    def _let_go(self) -> None:
        if self._held:
            _schedule(self._held, self._allowed, os.SCHED_OTHER)
            self._held = ()


def _schedule(threads: Iterable[threading.Thread], cores: set[int], policy: int) -> None:
    for thread in threads:
        if thread.is_alive() and thread.native_id:  # an ended thread's id may be another's by now
            with suppress(OSError):
                os.sched_setaffinity(thread.native_id, cores)
                if os.sched_getscheduler(os.getpid()) == os.SCHED_OTHER:  # any other was somebody's choice
                    os.sched_setscheduler(thread.native_id, policy, os.sched_param(0))


affinity = _Affinity()  # one for the process, as the GIL is
if sys.platform == "linux":
    os.register_at_fork(after_in_child=lambda: _Affinity.__init__(affinity))
