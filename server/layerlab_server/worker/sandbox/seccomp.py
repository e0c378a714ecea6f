"""The system calls that submitted code may make. Every other one fails with EPERM."""

import ctypes
import errno
import struct
from collections.abc import Mapping
from typing import NamedTuple

from layerlab_server.worker.sandbox import libc
from layerlab_server.worker.sandbox.channel import CHANNEL

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # AUDIT_ARCH_*

# Each call's number on each of MACHINES.
# fmt: off
ALLOWED: dict[str, tuple[int, int | None]] = {
    # Descriptors that are already open
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66), "pread64": (17, 67), "lseek": (8, 62),
    "close": (3, 57), "fcntl": (72, 25), "fstat": (5, 80), "getdents64": (217, 61),
    # Finding modules
    "openat": (257, 56), "open": (2, None), "newfstatat": (262, 79), "statx": (332, 291), "stat": (4, None),
    "lstat": (6, None), "getcwd": (79, 17),
    # Memory
    "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226), "madvise": (28, 233),
    "brk": (12, 214),
    # Time
    "clock_gettime": (228, 113), "clock_getres": (229, 114), "gettimeofday": (96, 169), "time": (201, None),
    "clock_nanosleep": (230, 115), "nanosleep": (35, 101), "times": (100, 153), "getrusage": (98, 165),
    # The process itself
    "futex": (202, 98), "sched_yield": (24, 124), "sched_getaffinity": (204, 123), "getrandom": (318, 278),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "sigaltstack": (131, 132),
    "restart_syscall": (219, 128), "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174),
    "geteuid": (107, 175), "getgid": (104, 176), "getegid": (108, 177), "uname": (63, 160), "sysinfo": (99, 179),
    "exit": (60, 93), "exit_group": (231, 94),
}
# fmt: on

ALLOW, REFUSE, KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
LOAD, AND, JUMP_IF_EQUAL, RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_MODE_FILTER = 2
_WHOLE = 0xFFFFFFFF
_WRITING = 0o3 | 0o100 | 0o1000 | 0o2000 | 0o20000000  # O_ACCMODE, O_CREAT, O_TRUNC, O_APPEND, O_TMPFILE

Instruction = tuple[int, int, int, int]  # operation, steps if true, steps if false, operand


class Condition(NamedTuple):
    """Whether `argument & mask` is one of `values` decides the call. The kernel reads 32 bits of each of these."""

    argument: int
    mask: int
    values: tuple[int, ...]
    then: int = ALLOW
    otherwise: int = REFUSE


CONDITIONS = {
    # Before its third ABI, Landlock lets O_TRUNC empty a file that may only be read.
    "openat": Condition(2, _WRITING, (0,)),
    "open": Condition(1, _WRITING, (0,)),
    # F_GETFD, F_SETFD and F_GETFL. Other commands take locks and send signals.
    "fcntl": Condition(1, _WHOLE, (1, 2, 3)),
    # Pages of a MAP_SHARED mapping outlive munmap, and so would escape the memory limit.
    "mmap": Condition(3, 0x1, (0,)),
    # Plain waiting and waking, with or without a bit set.
    "futex": Condition(1, 0x7F, (0, 1, 9, 10)),
    # So that a closed channel always means that the process has ended.
    "close": Condition(0, _WHOLE, (CHANNEL,), then=REFUSE, otherwise=ALLOW),
}


def numbers(machine: str) -> Mapping[str, int]:
    column = list(MACHINES).index(machine)
    return {name: number for name, row in ALLOWED.items() if (number := row[column]) is not None}


def program(machine: str) -> list[Instruction]:
    """The filter, in classic BPF. A call through another ABI of the processor, whose numbers differ, is fatal."""
    calls = numbers(machine)
    code = [(LOAD, 0, 0, _ARCHITECTURE), (JUMP_IF_EQUAL, 1, 0, MACHINES[machine]), (RETURN, 0, 0, KILL)]
    code.append((LOAD, 0, 0, _NUMBER))
    for name, condition in CONDITIONS.items():
        if name in calls:
            test = [(LOAD, 0, 0, _ARGUMENTS + 8 * condition.argument), (AND, 0, 0, condition.mask)]
            test += _one_of(condition.values, condition.then, condition.otherwise)
            code += [(JUMP_IF_EQUAL, 0, len(test), calls[name]), *test]
    return code + _one_of(tuple(number for name, number in calls.items() if name not in CONDITIONS), ALLOW, REFUSE)


def _one_of(values: tuple[int, ...], then: int, otherwise: int) -> list[Instruction]:
    jumps = [(JUMP_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
    return [*jumps, (RETURN, 0, 0, otherwise), (RETURN, 0, 0, then)]


class Filter:
    """Assembled once, and installed in each fork."""

    def __init__(self, code: list[Instruction]) -> None:
        self._code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in code))
        self._header = struct.pack("HP", len(code), ctypes.addressof(self._code))

    def install(self) -> None:
        libc.prctl(libc.PR_SET_SECCOMP, _MODE_FILTER, self._header)
