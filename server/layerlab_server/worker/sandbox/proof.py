"""Shows, before any submission is run, that the guards really hold on this machine."""

import importlib
import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from layerlab_server.worker.sandbox.confinement import NoIsolation
from layerlab_server.worker.sandbox.process import Sandboxes, Stopped


def prove(sandboxes: Sandboxes) -> None:
    with tempfile.TemporaryDirectory(prefix="layerlab-proof-") as folder, closing(sandboxes.take()) as sandbox:
        (canary := Path(folder, "canary")).touch()
        try:
            os.kill(sandbox.pid, 0)
        except PermissionError:
            raise NoIsolation("the worker could not stop a sandbox, for want of the KILL capability") from None
        try:
            memory = sandboxes.limits.memory_megabytes
            faults = sandbox.call(_faults, str(canary), os.getpid(), memory, max_reply=1 << 16, share=30)
        except Stopped as stop:
            raise NoIsolation(f"a trial of the sandbox did not finish ({stop.cause.name.lower()})") from None
    if faults:
        raise NoIsolation(f"in a trial of the sandbox, code {faults.decode()}")


def _faults(canary: str, outsider: int, memory_megabytes: int) -> bytes:
    """Runs in the sandbox."""
    forbidden: dict[str, Callable[[], object]] = {
        "read a file": Path(canary).read_bytes,
        "read the server's code": Path(__file__).read_bytes,
        "list a folder": lambda: list(Path(canary).parent.iterdir()),
        "write to a file": lambda: os.open(canary, os.O_WRONLY),
        "empty a file": lambda: os.truncate(canary, 0),
        "open a socket": socket.socket,
        "start a process": lambda: os.fork() or os._exit(0),
        "signal a process": lambda: os.kill(outsider, 0),
        "pass the memory limit": lambda: bytes((memory_megabytes + 64) << 20),
    }
    faults = []
    for deed, attempt in forbidden.items():
        with suppress(OSError, MemoryError):
            attempt()
            faults.append(f"could {deed}")
    try:  # marks would be unfair if these failed: modules that are not loaded yet, in Python and compiled
        for module in ("colorsys", "cmath", "scipy.ndimage"):
            importlib.import_module(module)
    except (ImportError, OSError) as error:
        faults.append(f"could not import from Python's library and SciPy ({error})")
    return " and ".join(faults).encode()
