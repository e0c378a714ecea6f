"""Grades submissions on every core. The work is done by the processes that `launcher` starts, one for each slot."""

import math
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Self

from layerlab.v1.assignment_pb2 import Mark, SourceFile, Task
from layerlab_server.errors import Refusal
from layerlab_server.worker.sandbox import environment
from layerlab_server.worker.sandbox.limits import Limits

MODES = ("landlock", "landlock-abi1", "chroot")

_START = "import sys; sys.path += sys.argv[1:]; from layerlab_server.worker.launcher import main; main()"


class GradingFailed(Exception):
    """Our own failure, which says nothing about the submission. Trying again is safe."""


class Grader:
    def __init__(self, slots: int | None = None, *, mode: str | None = None, limits: Limits | None = None) -> None:
        """`mode`, or else $LAYERLAB_SANDBOX, insists on one of MODES. None of them turns the sandbox off."""
        self.slots = slots or _cores()
        self.mode = mode or os.environ.get("LAYERLAB_SANDBOX") or None
        self._limits = limits or Limits()
        self._idle: queue.LifoQueue[Connection] = queue.LifoQueue()
        self._launchers: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._open = False

    def __enter__(self) -> Self:
        if sys.platform != "linux":
            raise _no_sandbox("the sandbox needs Linux")
        if self.mode not in (None, *MODES):
            message = f"LAYERLAB_SANDBOX must be one of {', '.join(MODES)} or be left unset, but is {self.mode!r}."
            raise Refusal("FAILED_PRECONDITION", "NO_SANDBOX", message)
        self._open = True
        try:
            for examiner in self._launch(self.slots):
                self._idle.put(examiner)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        """Ends every process at once. Calls still in progress fail."""
        with self._lock:
            self._open = False
            for launcher in self._launchers:
                launcher.communicate()  # closes its input, which is its signal to end
            self._launchers.clear()

    def grade(self, tasks: Sequence[Task], files: Sequence[SourceFile], seed: int) -> list[Mark]:
        """A mark for each task, in order. Blocks until a slot is free; call it from several threads."""
        job = [task.SerializeToString() for task in tasks], {file.path: file.content for file in files}, seed
        try:
            return self._examine(job)
        except GradingFailed:  # perhaps of a death that came before this job
            return self._examine(job)

    def _examine(self, job: object) -> list[Mark]:
        if not self._open:
            raise GradingFailed("the grader is not running")
        examiner = self._idle.get()
        try:
            if examiner.closed:
                [examiner] = self._launch(1)
            examiner.send(job)
            return [Mark.FromString(mark) for mark in examiner.recv()]
        except BaseException as error:
            examiner.close()  # or its answer could reach the next caller
            if isinstance(error, EOFError | OSError | Refusal):
                raise GradingFailed(f"a grading process ended unexpectedly ({error!r})") from error
            raise
        finally:
            self._idle.put(examiner)

    def _launch(self, count: int) -> list[Connection]:
        ours, theirs = zip(*(Pipe() for _ in range(count)), strict=True)
        descriptors = [link.fileno() for link in theirs]
        with self._lock:
            if not self._open:
                raise GradingFailed("the grader is not running")
            # A fresh interpreter, so that nothing of this process's memory or environment can reach a sandbox.
            launcher = subprocess.Popen(
                [sys.executable, "-S", "-P", "-c", _START, *environment.import_path()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=environment.at_start(),
                pass_fds=descriptors,
                start_new_session=True,  # out of reach of Ctrl-C
            )
            assert launcher.stdin is not None
            os.write(launcher.stdin.fileno(), pickle.dumps((descriptors, self.mode, self._limits)))
            self._launchers = [*(other for other in self._launchers if other.poll() is None), launcher]
        for link in theirs:
            link.close()
        try:
            for examiner in ours:
                self.mode, problem = examiner.recv()
                if problem:
                    raise _no_sandbox(problem)
        except (EOFError, OSError):
            raise _no_sandbox("its processes ended as they started; the server's log has the cause") from None
        return list(ours)


def _no_sandbox(cause: str) -> Refusal:
    return Refusal(
        "FAILED_PRECONDITION",
        "NO_SANDBOX",
        f"Submitted code cannot be isolated here, so it will not be graded: {cause}. "
        "Grade with Docker Compose instead, which works on macOS and Windows too (see docs/deployment.md). "
        "Computing layers and `layerlab check` still work.",
    )


def _cores() -> int:
    """Those that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
