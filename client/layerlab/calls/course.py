"""The calls of a live course. Their code is in `layerlab.course`, which is imported at the first of them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from layerlab.calls.alarms import ended_by_alarms
from layerlab.calls.base import Calls

if TYPE_CHECKING:
    from layerlab.course.client import Course
    from layerlab.course.scorecard import Scorecard
    from layerlab.v1.gradebook_pb2 import Assignment


class CourseCalls(Calls):
    @property
    def course(self) -> Course:
        """The course that the invitation link belongs to, with the instructor's verbs."""
        from layerlab.course.client import Course

        return Course(self._connection)

    def submit(self, assignment_id: str, *paths: str | os.PathLike[str], timeout: float = 120) -> Scorecard:
        """Hand in scripts, notebooks or a folder, and wait up to `timeout` seconds for the marks."""
        return self.course.submit(assignment_id, *paths, timeout=timeout)

    def attempts(self, assignment_id: str) -> list[Scorecard]:
        """Your own attempts, oldest first, with scores. `lab.course.attempt(id, number)` has the feedback."""
        return self.course.attempts(assignment_id, self.course.caller().member.id)

    @ended_by_alarms
    def practice(self, assignment: str | os.PathLike[str] | Assignment, *work: object) -> Scorecard:
        """Score work in this process, by the rules that give marks, without using an attempt.

        `assignment` is an id in the course or the path of a `.toml` file. `work` is what `submit`
        takes, or the classes and functions themselves.
        """
        from layerlab.assignment import load
        from layerlab.course.practice import practise

        if isinstance(assignment, str) and not assignment.lower().endswith(".toml"):
            assignment = self.course.assignment(assignment).assignment
        elif isinstance(assignment, str | os.PathLike):
            assignment = load(assignment)
        return practise(self._connection, assignment, work)
