"""Servers and workers on one database, with a course on them."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

import psutil
from benchmarks.classroom import write_class
from benchmarks.load.postgres import free_port

import layerlab
from layerlab.transport.address import Endpoint, parse
from layerlab.v1.gradebook_pb2 import Member
from layerlab_server.course.gradebook import MOST_AWAITED

_COMMAND = str(Path(sys.executable).with_name("layerlab-server"))
_PATIENCE = 180


class Student(NamedTuple):
    id: str
    link: str
    notebook: Path
    deserves: float


class Usage(NamedTuple):
    mib: float
    threads: float
    descriptors: float
    processes: float


class Site:
    def __init__(self, database_url: str | None = None) -> None:
        self._temporary = tempfile.TemporaryDirectory(prefix="layerlab-load-")
        self._folder = Path(self._temporary.name)
        self._settings = ["--data-dir", str(self._folder / "data")]
        self._settings += ["--database-url", database_url] if database_url else []
        self._logs: dict[psutil.Popen, Path] = {}
        self._replicas: list[Endpoint] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._logs:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()
        self._temporary.cleanup()

    def serve(self, *flags: str) -> psutil.Popen:
        self._replicas.append(Endpoint("127.0.0.1", port := free_port()))
        return self._start("listening on", "serve", "--port", str(port), "--require-token", *flags)

    def work(self) -> psutil.Popen:
        return self._start("grading in", "worker")

    def enrol(self, size: int) -> list[Student]:
        """Publishes hw1, of four exercises, to a class of distinct notebooks."""
        expected = write_class(self._folder / "class", size, messy=0)
        create = [_COMMAND, "token", "create", "teacher", "--course", "load", *self._settings]
        self.teacher = self._to_all_replicas(subprocess.check_output(create, text=True))
        with layerlab.connect(self.teacher) as lab:
            lab.course.publish(self._folder / "class" / "hw1.toml")
            invitations = lab.course.enroll(Member(id=name) for name in expected)
        return [
            Student(
                name,
                self._to_all_replicas(invitation.link),
                self._folder / "class" / "submissions" / f"{name}.ipynb",
                sum(expected[name].scores.values()),
            )
            for name, invitation in zip(expected, invitations, strict=True)
        ]

    def audit(self, students: Sequence[Student], receipts: Mapping[str, int], *, exact: bool = True) -> Iterator[str]:
        """Everything with a receipt must be stored, and all that is stored must get the score it deserves.

        exact: no caller left without its answer, so nothing else may be stored.
        """
        with layerlab.connect(self.teacher) as lab:
            waiting = {student.id for student in students}

            def drained() -> bool:
                ready = lab.course.await_grades("hw1", list(waiting)[:MOST_AWAITED])
                waiting.difference_update(grade.student.id for grade in ready)
                return not waiting

            _until(drained)
            stored: dict[str, list[float]] = {student.id: [] for student in students}
            for card in lab.course.attempts("hw1"):
                stored[card.submission.student].append(card.result.subtotal)
        surplus = [len(stored[student.id]) - receipts.get(student.id, 0) for student in students]
        counts = {
            "lost": -sum(min(each, 0) for each in surplus),
            "wrongly scored": sum(abs(score - one.deserves) > 0.01 for one in students for score in stored[one.id]),
        }
        if exact:
            counts["stored twice"] = sum(max(each, 0) for each in surplus)
        outcome = ", ".join(f"{count} {what}" for what, count in counts.items())
        print(
            f"{sum(receipts.values()):,} receipts, {sum(map(len, stored.values())):,} submissions stored: {outcome}\n"
        )
        yield from (f"{count} submissions {what}" for what, count in counts.items() if count)
        if found := re.search(r"Traceback.*\n(\s.*\n)*.*", self.log()):
            yield f"a log holds\n{found[0]}"

    def log(self) -> str:
        return "".join(log.read_text() for log in self._logs.values())

    def _to_all_replicas(self, link: str) -> str:
        return replace(parse(link), replicas=tuple(self._replicas)).link()

    def _start(self, ready: str, *arguments: str) -> psutil.Popen:
        log = self._folder / f"{len(self._logs)}.log"
        with log.open("w") as file:
            process = psutil.Popen([_COMMAND, *arguments, *self._settings], stderr=file)
        self._logs[process] = log
        _until(lambda: ready in log.read_text() or process.poll() is not None)
        if ready not in log.read_text():
            raise SystemExit(f"layerlab-server {arguments[0]} did not start:\n{log.read_text()}")
        return process


def usage(root: psutil.Process) -> Usage:
    """Of a process and its descendants. Memory that they share counts once."""
    each = []
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):  # a sandbox lives for milliseconds
            each.append((process.memory_full_info().pss / 2**20, process.num_threads(), process.num_fds(), 1))
    return Usage(*map(sum, zip(*each, strict=True)))


def cpu_seconds(root: psutil.Process) -> float:
    """Of a process and its descendants, living or ended."""
    total = 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def _until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit(f"The server did not finish starting or grading within {_PATIENCE} s.")
        time.sleep(0.1)
