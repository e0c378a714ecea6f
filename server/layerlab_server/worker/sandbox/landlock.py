"""Hides files with Landlock, which any user may do on Linux 5.13 and later."""

import os
import struct
from pathlib import Path

from layerlab_server.worker.sandbox import libc, readable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH = 1, 1
_READ_FILE, _READ_DIR = 1 << 2, 1 << 3
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16}  # how many each ABI knows


def newest_abi() -> int:
    """0 where the kernel, or the container, offers no Landlock."""
    try:
        return libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


class Ruleset:
    def __init__(self, abi: int) -> None:
        files = (1 << _FILE_RIGHTS[min(abi, 5)]) - 1
        tcp = 0b11 if abi >= 4 else 0
        signals_and_abstract_sockets = 0b11 if abi >= 6 else 0
        denied = struct.pack("QQQ", files, tcp, signals_and_abstract_sockets)
        self._descriptor = libc.syscall(_CREATE_RULESET, denied, len(denied), 0)
        self._allow(readable.LIBRARY, _READ_DIR)
        for path in readable.paths():
            self._allow(path, _READ_FILE | _READ_DIR if path.is_dir() else _READ_FILE)

    def _allow(self, path: Path, rights: int) -> None:
        opened = os.open(path, os.O_PATH)
        try:
            libc.syscall(_ADD_RULE, self._descriptor, _PATH_BENEATH, struct.pack("=Qi", rights, opened), 0)
        finally:
            os.close(opened)

    def enter(self) -> None:
        libc.syscall(_RESTRICT_SELF, self._descriptor, 0)
        os.close(self._descriptor)
