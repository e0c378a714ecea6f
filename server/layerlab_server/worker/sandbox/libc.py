"""The few system calls that Python's library lacks."""

import ctypes
import os

_libc = ctypes.CDLL(None, use_errno=True)
_syscall, _prctl, _capset = _libc.syscall, _libc.prctl, _libc.capset

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 4, 22, 36, 38
_CAPABILITY_VERSION_3 = 0x20080522

Argument = int | bytes | None


def syscall(number: int, *arguments: Argument) -> int:
    return _checked(_syscall(*_words(number, *arguments)))


def prctl(option: int, first: Argument, second: Argument = 0) -> None:
    _checked(_prctl(*_words(option, first, second, 0, 0)))


def drop_capabilities() -> None:
    _checked(_capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), bytes(24)))


def _words(*arguments: Argument) -> list[object]:
    """A plain int would go as 32 bits, and leave the register's upper half to chance."""
    return [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result
