"""Runs a Grader in another process: as another user, from another installation, or on a poorer kernel."""

import contextlib
import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import outside
from layerlab.v1.assignment_pb2 import Mark
from layerlab_server.errors import Refusal

NOBODY = 65534

# The filter answers the given system calls with ENOSYS, as a kernel that lacks them does.
_DRIVER = """
import errno, pickle, sys
from layerlab_server.errors import Refusal
from layerlab_server.worker.grader import Grader
from layerlab_server.worker.sandbox import libc, seccomp as s

def answer(value):
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.flush()

code = [(s.LOAD, 0, 0, 0)]
for number in sys.argv[1:]:
    code += [(s.JUMP_IF_EQUAL, 0, 1, int(number)), (s.RETURN, 0, 0, 0x50000 | errno.ENOSYS)]
libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
s.Filter([*code, (s.RETURN, 0, 0, s.ALLOW)]).install()
try:
    with Grader(1) as grader:
        answer(grader.mode)
        while sys.stdin.buffer.peek():
            answer([mark.SerializeToString() for mark in grader.grade(*pickle.load(sys.stdin.buffer))])
except Refusal as refusal:
    answer(refusal)
"""
LANDLOCK_CALLS = (444, 445, 446)


class RemoteGrader:
    def __init__(self, process):
        self.process = process
        self.mode = pickle.load(process.stdout)
        if isinstance(self.mode, Refusal):
            raise self.mode

    def send(self, *job):
        pickle.dump(job, self.process.stdin)
        self.process.stdin.flush()

    def grade(self, *job):
        self.send(*job)
        return [Mark.FromString(mark) for mark in pickle.load(self.process.stdout)]


@contextlib.contextmanager
def grader(python=(sys.executable,), lacking=(), **options):
    command = [*python, "-c", _DRIVER, *map(str, lacking)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", **options) as process:
        yield RemoteGrader(process)


def as_ordinary_user(prefix):
    """Options for `grader`, with a Python that any user can run.

    It is laid out as the official Docker images are, with packages inside the standard library's folder.
    """
    stdlib = Path(sysconfig.get_path("stdlib"))
    library = prefix / stdlib.relative_to(sys.base_prefix)
    _copy(stdlib, library)
    for name in ("numpy", "scipy", "google.protobuf", "google._upb", "layerlab", "layerlab_server"):
        folder = Path(importlib.util.find_spec(name).submodule_search_locations[0])
        for source in filter(Path.exists, (folder, folder.with_suffix(".libs"))):
            _copy(source, library.joinpath("site-packages", *name.split(".")[:-1], source.name))
    python = prefix / "bin/python"
    python.parent.mkdir()
    shutil.copy(sys.executable, python)
    for shared in Path(sys.base_prefix).glob("lib/lib*.so*" if sys.base_prefix != "/usr" else "lib/libpython*"):
        _link(shared, prefix / "lib" / shared.name)
    for folder, _, _ in os.walk(prefix):
        Path(folder).chmod(0o755)
    environment = {
        "PYTHONHOME": str(prefix),
        "PYTHONPATH": str(library / "site-packages"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
    }
    return {"python": [*as_nobody(), python], "env": environment}


def as_nobody():
    """A command's prefix. Popen's own `user` forks without Python's hooks, which gRPC may not survive."""
    return [outside.program("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def _copy(source, target):
    unused = shutil.ignore_patterns("site-packages", "dist-packages", "test", "tests", "config-*", "*.opt-?.pyc")
    shutil.copytree(source, target, ignore=unused, copy_function=_link, ignore_dangling_symlinks=True)


def _link(source, target):
    try:
        os.link(Path(source).resolve(), target)
    except OSError:
        shutil.copy2(source, target)


def descendants(pid):
    """The /proc status of each process below `pid`, parents first."""
    everyone = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            everyone.append(dict(line.split(":\t", 1) for line in path.read_text().splitlines() if ":\t" in line))
    family, found = [str(pid)], []
    for parent in family:
        children = [status for status in everyone if status["PPid"] == parent]
        family += [status["Pid"] for status in children]
        found += children
    return found
