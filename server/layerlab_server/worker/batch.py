"""Grading one batch from the queue, so that nothing is lost and a bad submission costs only itself."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from layerlab.harness.wording import error, say
from layerlab.v1.assignment_pb2 import Mark
from layerlab.v1.report_pb2 import Text
from layerlab_server.course import jobs, marks, rules
from layerlab_server.course.database import Database
from layerlab_server.course.dispatch import Dispatcher
from layerlab_server.course.jobs import Job
from layerlab_server.errors import Refusal
from layerlab_server.worker.grader import Grader
from layerlab_server.worker.turns import Turns

TRIES = 3  # when the grader reports a failure
# The first death may be any job's doing, or nobody's. After it a job runs alone, so three more are its own.
MOST_INTERRUPTIONS = 4
SAVE_SECONDS = 0.5  # the longest that finished marks wait for the rest of their batch

T = TypeVar("T")
log = logging.getLogger(__name__)


class Batches:
    def __init__(self, database: Database, dispatcher: Dispatcher, grader: Grader, saved: Callable[[], None]) -> None:
        self._database, self._dispatcher, self._grader, self._saved = database, dispatcher, grader, saved
        self._turns = Turns(grader.slots + 1)  # one more, so that a slot that comes free never stands idle
        self.stopping = threading.Event()

    def run(self, ids: Sequence[int], submitter: int | None) -> None:
        """When this returns, each grading is either finished or queued again."""
        urgent = submitter is not None
        together, suspects = self._write(partial(jobs.take_up, ids=ids, alone=False))
        unfinished = self._grade_all(together, partial(self._grade_in_turn, urgent=urgent))
        while suspects and not self.stopping.is_set():
            with self._turns.take(urgent=urgent, alone=True):
                alone, _ = self._write(partial(jobs.take_up, ids=[suspects.pop(0)], alone=True))
                unfinished += self._grade_all(alone, self._grade)

        def hand_back(connection: sa.Connection) -> None:
            jobs.put_down(connection, unfinished)
            self._dispatcher.enqueue(connection, unfinished + suspects, submitter)

        if unfinished or suspects:
            self._write(hand_back)

    def _grade_all(self, batch: Sequence[Job], grade: Callable[[Job], Sequence[Mark] | None]) -> list[int]:
        """Gives the ids of those left unfinished: the worker is stopping, or their tasks were revised meanwhile."""
        unfinished = {job.id for job in batch}
        pool = ThreadPoolExecutor(self._turns.width, "grading")
        running = {pool.submit(grade, job): job for job in batch}
        try:
            while running and not self.stopping.is_set():
                done = [(running.pop(future), future.result()) for future in wait(running, SAVE_SECONDS).done]
                results = [(job, given) for job, given in done if given is not None]
                stored = self._write(partial(jobs.finish, results=results)) if results else False
                if stored:
                    unfinished -= {job.id for job, _ in results}
                    self._saved()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return sorted(unfinished)

    def _grade_in_turn(self, job: Job, *, urgent: bool) -> Sequence[Mark] | None:
        with self._turns.take(urgent=urgent):
            return self._grade(job)

    def _grade(self, job: Job) -> Sequence[Mark] | None:
        if job.work.unreadable and not job.work.files:
            return _for_review(job, job.work.unreadable)
        if not job.work.files:
            return [rules.unmarked(task) for task in job.assignment.spec.tasks]
        if job.interruptions >= MOST_INTERRUPTIONS:
            return _given_up(job, f"{job.interruptions} workers died while grading it")
        for _ in range(TRIES):
            try:
                given = self._grader.grade(job.assignment.spec.tasks, job.work.files, job.seed)
                return list(map(marks.in_doubt, given)) if job.work.unreadable else given
            except Exception as failure:
                if self.stopping.wait(0.1):
                    return None
                log.warning("grading %d failed: %r", job.id, failure)
        return _given_up(job, jobs.GRADER_FAILED)

    def _write(self, action: Callable[[sa.Connection], T]) -> T:
        """Outlasts a database that is restarting or full, so that the job is not blamed for it."""
        while True:
            try:
                with self._database.writing() as connection:
                    return action(connection)
            except Refusal as refusal:
                if refusal.code == "INVALID_ARGUMENT" or self.stopping.wait(1):
                    raise


def _for_review(job: Job, why: Sequence[Text]) -> list[Mark]:
    tasks = job.assignment.spec.tasks
    return [marks.awaiting(task) if task.manual else marks.needs_review(task, error(*why)) for task in tasks]


def _given_up(job: Job, cause: str) -> list[Mark]:
    log.error("grading %d needs review: %s", job.id, cause)
    given = _for_review(job, [say("The grader failed on this submission. It needs review, and uses no attempt.")])
    for mark in given:
        if mark.HasField("report"):
            mark.flags.append(cause)
    return given
