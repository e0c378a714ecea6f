"""Turns a fresh fork into a sandbox."""

import math
import os
import resource
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from layerlab_server.worker.sandbox import jail, landlock, libc, seccomp
from layerlab_server.worker.sandbox.limits import Limits


class NoIsolation(Exception):
    """Code cannot be run safely here. The message says why."""


class Confinement:
    """All that can be prepared is prepared once, so that a fork makes only a dozen system calls."""

    def __init__(self, mode: str, files: landlock.Ruleset | jail.Jail, limits: Limits) -> None:
        self.mode, self.limits, self._files = mode, limits, files
        self._filter = seccomp.Filter(seccomp.program(os.uname().machine))
        self._resources: dict[int, int] = {}

    def measure(self) -> None:
        """Set the limits from this process's present size: memory is counted on top of what is loaded."""
        loaded = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        wanted = {
            resource.RLIMIT_AS: loaded + (self.limits.memory_megabytes << 20),
            resource.RLIMIT_CPU: math.ceil(3 * self.limits.cpu_seconds) + 1,  # in case nobody is watching
            resource.RLIMIT_NOFILE: 64,
            resource.RLIMIT_FSIZE: 0,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_NPROC: 0,
        }
        for kind, value in wanted.items():
            ceiling = resource.getrlimit(kind)[1]
            self._resources[kind] = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)

    def enter(self) -> None:
        libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
        self._files.enter()
        libc.drop_capabilities()
        for kind, value in self._resources.items():
            resource.setrlimit(kind, (value, value))
        # A change of user resets these two, so they come after it.
        libc.prctl(libc.PR_SET_DUMPABLE, 0)
        libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
        self._filter.install()


@contextmanager
def prepared(mode: str | None, limits: Limits) -> Iterator[Confinement]:
    """With no mode given, the best that this machine offers."""
    machine, abi = os.uname().machine, landlock.newest_abi()
    if machine not in seccomp.MACHINES:
        raise NoIsolation(f"the sandbox runs on {' and '.join(seccomp.MACHINES)}, and this machine is {machine}")
    mode = mode or ("landlock" if abi else "chroot")
    if mode != "chroot":
        if not abi:
            raise NoIsolation("this kernel has no Landlock")
        yield Confinement(mode, landlock.Ruleset(1 if mode == "landlock-abi1" else abi), limits)
    elif os.geteuid() != 0:
        raise NoIsolation("without Landlock (Linux 5.13 and later) the sandbox uses chroot, which only root may do")
    else:
        with tempfile.TemporaryDirectory(prefix="layerlab-jail-") as folder:
            if os.statvfs(folder).f_flag & os.ST_NOEXEC:
                raise NoIsolation(f"the chroot is built in {Path(folder).parent}, so mount that `exec` or set TMPDIR")
            yield Confinement(mode, jail.Jail(Path(folder, "root")), limits)
