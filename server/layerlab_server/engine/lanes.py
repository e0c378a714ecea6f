"""Runs the blocks of one call on all cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
LANES = min(CORES, 8)  # blocks of one call that run at once

_helpers = ThreadPoolExecutor(2 * CORES * LANES, "lanes")


def in_lanes(work: Callable[[slice], T], count: int, step: int) -> Iterator[T]:
    """The results, in order, for slices of `step` that cover `count`."""
    for start in range(0, count, step * LANES):
        own, *others = (slice(at, at + step) for at in range(start, min(start + step * LANES, count), step))
        helped = _helpers.map(work, others)
        yield work(own)
        yield from helped
