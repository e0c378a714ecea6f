"""From the stored rows to what `rules` works on, and from its results to messages."""

import dataclasses
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from layerlab.v1.assignment_pb2 import Mark
from layerlab.v1.gradebook_pb2 import Grade, Result, Score, Submission, Terms
from layerlab_server.course import disclosure, roster, rules
from layerlab_server.course.assignments import Published
from layerlab_server.course.tables import Query, Row, extensions, gradings, scores, submissions
from layerlab_server.course.tokens import Caller

QUEUED = sa.exists().where(gradings.c.submission_id == submissions.c.id, ~gradings.c.done).label("queued")


def _of_members(table: sa.Table, *extra: sa.Label[bool]) -> Query:
    return sa.select(table, *extra).where(
        table.c.member_id.in_(sa.bindparam("members", expanding=True)),
        table.c.assignment_id == sa.bindparam("assignment"),
    )


_EXTENSIONS, _SCORES = _of_members(extensions), _of_members(scores)
_SUBMISSIONS = _of_members(submissions, QUEUED)
_REPORTS = (
    sa.select(submissions.c.id, gradings.c.marks)
    .join(gradings, gradings.c.id == submissions.c.grading_id)
    .where(submissions.c.id.in_(sa.bindparam("ids", expanding=True)))
)


class Records:
    """What is stored about some members' work on one assignment."""

    def __init__(self, connection: sa.Connection, assignment: Published, member_ids: Collection[int]) -> None:
        self._connection, self._assignment = connection, assignment
        self._keys = {"members": list(member_ids), "assignment": assignment.id}
        self.terms = dict.fromkeys(member_ids, rules.Terms(assignment.spec))
        for row in connection.execute(_EXTENSIONS, self._keys):
            self.terms[row.member_id] = rules.Terms(assignment.spec, row.due, row.extra_attempts)
        self.submissions: dict[int, list[Row]] = {member_id: [] for member_id in member_ids}
        for row in sorted(connection.execute(_SUBMISSIONS, self._keys), key=lambda row: row.id):
            self.submissions[row.member_id].append(row)

    def attempts_used(self, member_id: int) -> int:
        return sum(row.uses_attempt for row in self.submissions[member_id])

    def terms_message(self, member_id: int) -> Terms:
        return self.terms[member_id].message(self.attempts_used(member_id))

    def attempt(self, row: Row) -> rules.Attempt:
        return rules.Attempt(
            id=row.id,
            created=row.created,
            marks=Result.FromString(row.marks or b"").marks,
            queued=row.queued,
            outdated=row.tasks_revision not in (None, self._assignment.tasks_revision),
            imported=row.imported,
            lms_time=row.lms_time,
            lms_late_by=row.lms_late_by,
            lms_late=row.lms_late,
        )

    def full_marks(self, submission_ids: Sequence[int]) -> dict[int, Sequence[Mark]]:
        rows = self._connection.execute(_REPORTS, {"ids": submission_ids})
        return {row.id: Result.FromString(row.marks).marks for row in rows}

    def grades(self, people: Sequence[Row], *, with_reports: bool) -> list[Grade]:
        standings = {
            person.id: rules.Standing(self.terms[person.id], [self.attempt(r) for r in self.submissions[person.id]])
            for person in people
        }
        logins = {person.id: person.login for person in people}
        for row in self._connection.execute(_SCORES.order_by(scores.c.task), self._keys):
            standing, login = standings[row.member_id], logins[row.member_id]
            standing.scores[row.task] = Score(student=login, task=row.task, score=row.score, reason=row.reason)
            standing.scored[row.task] = row.created
        grades = []
        for person in people:
            standing = standings[person.id]
            counting, result = rules.grade(standing)
            grade = Grade(student=roster.message(person), result=result, scores=standing.scores.values())
            grade.submission_id, grade.submissions = str(counting.id) if counting else "", len(standing.attempts)
            grades.append(grade)
        if with_reports:
            self._add_reports(grades)
        return grades

    def _add_reports(self, grades: Sequence[Grade]) -> None:
        counted = {int(grade.submission_id): grade for grade in grades if grade.submission_id}
        for submission_id, marks in self.full_marks(list(counted)).items():
            reports = {mark.task: mark.report for mark in marks if mark.HasField("report")}
            for mark in counted[submission_id].result.marks:
                if mark.task in reports:
                    mark.report.CopyFrom(reports[mark.task])

    def submission(self, caller: Caller, found: Row, *, with_reports: bool) -> Submission:
        """`found` has the submission's `id` and `member_id`, and the member's `login`."""
        siblings = self.submissions[found.member_id]
        number, row = next((number, row) for number, row in enumerate(siblings, 1) if row.id == found.id)
        attempt, terms = self.attempt(row), self.terms[row.member_id]
        if with_reports:
            attempt = dataclasses.replace(attempt, marks=self.full_marks([row.id]).get(row.id, ()))
        result = rules.result(terms, attempt, {})
        return Submission(
            id=str(row.id),
            assignment_id=self._assignment.spec.id,
            student=found.login,
            number=number,
            create_time=rules.timestamp(row.created),
            imported=row.imported,
            uses_attempt=row.uses_attempt,
            result=result if caller.staff else disclosure.result(result, terms),
            seed=row.seed if caller.staff else 0,
        )
