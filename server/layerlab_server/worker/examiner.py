"""Grades one submission at a time: draws the cases, has a sandbox run the code on them, and judges what comes back."""

import hashlib
import importlib
import logging
import re
from collections.abc import Sequence
from functools import partial

from layerlab.harness.records import MAX_READINGS, Case
from layerlab.harness.wording import error, say
from layerlab.v1 import report_pb2 as reports
from layerlab.v1.assignment_pb2 import Mark, Task
from layerlab.v1.check_pb2 import Exercise
from layerlab_server import judge
from layerlab_server.course import marks
from layerlab_server.worker import replies, stops
from layerlab_server.worker.sandbox import guest, rehearsal
from layerlab_server.worker.sandbox.process import Cause, Sandbox, Sandboxes, Stopped

log = logging.getLogger(__name__)

# It takes half a second to import, and makes every fork slower, so it is loaded once somebody needs it.
_STATS = re.compile(rb"scipy(\.| import [^\n]{0,200}?)stats")
_SHARED_TIME = 0.1  # of the limits, in a process that another exercise has used


class Examiner:
    def __init__(self, sandboxes: Sandboxes) -> None:
        self._sandboxes = sandboxes
        self._has_stats = False
        samples = [Exercise(layer=layer, for_marks=True) for layer in rehearsal.LAYERS]
        sandboxes.prepare(
            partial(rehearsal.run, [(sample.SerializeToString(), judge.draw(sample, 0)) for sample in samples])
        )

    def answer(self, tasks: Sequence[bytes], files: dict[str, bytes], seed: int) -> list[bytes]:
        if not self._has_stats and any(_STATS.search(content) for content in files.values()):
            self._sandboxes.prepare(partial(importlib.import_module, "scipy.stats"))
            self._has_stats = True
        sitting = _Sitting(self._sandboxes, files, seed)
        try:
            results = [sitting.mark(Task.FromString(task)) for task in tasks]
        finally:
            sitting.leave()
        judge.relate([mark.report for mark in results if mark.HasField("report")])
        return [mark.SerializeToString() for mark in results]


class _Unreadable(Exception):
    """The files went past a limit while they were parsed, before any of their code ran."""


class _Sitting:
    """One submission. Its exercises share a process for speed, but lose marks only in a process of their own."""

    def __init__(self, sandboxes: Sandboxes, files: dict[str, bytes], seed: int) -> None:
        self._sandboxes, self._files, self._seed = sandboxes, files, seed
        self._own_seed = int.from_bytes(hashlib.sha256(b"%d" % seed).digest()[:4])  # tells nothing of the seed
        self._sandbox: Sandbox | None = None
        self._unreadable = False

    def mark(self, task: Task) -> Mark:
        if task.manual:
            return marks.awaiting(task)
        cases = judge.draw(marks.exercise_of(task), self._seed)
        if self._sandbox is not None:
            try:
                if _beyond_doubt(mark := self._run(self._sandbox, task, cases, _SHARED_TIME)):
                    return mark
            except Stopped:
                pass
        try:
            return self._alone(task, cases)
        except _Unreadable:
            return stops.unreadable(task)

    def leave(self) -> None:
        if self._sandbox is not None:
            self._sandbox.close()
            self._sandbox = None

    def _alone(self, task: Task, cases: list[Case], last_try: bool = False) -> Mark:
        try:
            return self._run(self._fresh(), task, cases, 1)
        except Stopped as stop:
            self.leave()
            if stop.cause in (Cause.WALL_CLOCK, Cause.KILLED) and not last_try:
                return self._alone(task, cases, last_try=True)
            return stops.mark(task, stop.cause, self._sandboxes.limits)

    def _fresh(self) -> Sandbox:
        self.leave()
        if self._unreadable:
            raise _Unreadable
        self._sandbox = self._sandboxes.take()
        try:
            self._sandbox.call(guest.read, self._files, max_reply=16)
        except Stopped as stop:
            if stop.cause in (Cause.WALL_CLOCK, Cause.KILLED):
                raise
            self._unreadable = True
            return self._fresh()
        return self._sandbox

    def _run(self, sandbox: Sandbox, task: Task, cases: list[Case], share: float) -> Mark:
        exercise = marks.exercise_of(task).SerializeToString()
        inputs = sum(array.nbytes for case in cases for array in case.inputs.values())
        max_reply = min((2 << 20) + 2 * MAX_READINGS * inputs, 128 << 20)
        reply = sandbox.call(guest.attempt, exercise, cases, self._own_seed, max_reply=max_reply, share=share)
        try:
            attempt = replies.read(reply)
        except ValueError:
            raise Stopped(Cause.MALFORMED) from None
        try:
            mark = marks.assess(task, cases, attempt)
        except Exception as fault:
            log.exception("The judge failed on task %s", task.id)
            return marks.needs_review(task, error(say("The grader failed on this code: {fault}", fault=repr(fault))))
        stops.explain_memory(mark, attempt, self._sandboxes.limits)
        return mark


def _beyond_doubt(mark: Mark) -> bool:
    """Whether the result is one that damage left by an earlier exercise does not explain."""
    if mark.report.outcome == reports.OUTCOME_WRONG:
        return all(finding.mistake for finding in mark.report.findings if finding.severity == reports.SEVERITY_ERROR)
    return mark.report.outcome != reports.OUTCOME_UNCHECKED
