"""Settings of the whole process that decide how fast large tensors move."""

import ctypes
import platform

import numpy  # noqa: F401  (BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits

from layerlab.transport.wire import MIB

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def tune_process() -> None:
    # BLAS's own threads spin while they wait, which stalls a busy machine. We share out rows ourselves.
    threadpool_limits(1, "blas")
    if _glibc:
        # Reuse freed arrays, since faulting in fresh pages costs as much as the arithmetic.
        _glibc.mallopt(_M_MMAP_THRESHOLD, 32 * MIB)
        _glibc.mallopt(_M_TRIM_THRESHOLD, 96 * MIB)
        _glibc.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep that much


def release_memory() -> None:
    """Hands freed memory back to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
