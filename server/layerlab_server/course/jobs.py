"""A grading's life in the database: taken up, then finished or handed back. Each step is safe to repeat."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, MARK_STATUS_NEEDS_REVIEW, Mark, MarkStatus
from layerlab.v1.course_pb2 import Change, GetRegradeResponse, ImportedWork
from layerlab.v1.gradebook_pb2 import Result
from layerlab_server.course import assignments, history, rules
from layerlab_server.course.assignments import Published
from layerlab_server.course.tables import Row, gradings, regrades, submissions, uploads
from layerlab_server.course.tables import assignments as assignment_table

GRADER_FAILED = "the grader failed; the worker's log has the cause"  # a flag


@dataclass(frozen=True)
class Job:
    id: int
    interruptions: int  # how many workers died, or went silent, while they held it
    assignment: Published
    seed: int
    work: ImportedWork


_WANTED = gradings.c.id.in_(sa.bindparam("ids", expanding=True)), ~gradings.c.done
_OPEN = (
    sa.select(gradings.c.id, gradings.c.starts, submissions.c.assignment_id, submissions.c.seed, uploads.c.content)
    .select_from(gradings.join(submissions).join(uploads))
    .where(*_WANTED)
)
_COUNT = gradings.update().where(*_WANTED).values(starts=gradings.c.starts + sa.bindparam("step"))
_HOLD_TASKS = (
    sa.select(assignment_table.c.tasks_revision)
    .where(assignment_table.c.id == sa.bindparam("id"))
    .with_for_update(read=True)
)
_HOLD_OPEN = (
    sa.select(submissions, gradings.c.id.label("job_id"), gradings.c.regrade_id)
    .join(gradings)
    .where(*_WANTED)
    .order_by(submissions.c.id)
    .with_for_update()
)
_UPDATE_GRADING = gradings.update().where(gradings.c.id == sa.bindparam("key"))
_UPDATE_SUBMISSION = submissions.update().where(submissions.c.id == sa.bindparam("key"))


def take_up(connection: sa.Connection, ids: Sequence[int], *, alone: bool) -> tuple[list[Job], list[int]]:
    """The jobs to run now, all of one assignment, and the ids of those that were interrupted and must run alone."""
    rows = connection.execute(_OPEN, {"ids": ids}).all()
    suspects = sorted(row.id for row in rows if row.starts and not alone)
    rows = sorted((row for row in rows if row.id not in suspects), key=lambda row: row.id)
    if not rows:
        return [], suspects
    connection.execute(_COUNT, {"ids": [row.id for row in rows], "step": 1})
    assignment = assignments.by_id(connection, rows[0].assignment_id)
    return [Job(r.id, r.starts, assignment, r.seed, ImportedWork.FromString(r.content)) for r in rows], suspects


def put_down(connection: sa.Connection, ids: Sequence[int]) -> None:
    """For jobs that were taken up and will be queued again, through no fault of theirs."""
    connection.execute(_COUNT, {"ids": ids, "step": -1})


def finish(connection: sa.Connection, results: Sequence[tuple[Job, Sequence[Mark]]]) -> bool:
    """Stores the marks, unless the tasks have been revised meanwhile. Of two runs of one job, the first counts."""
    assignment = results[0][0].assignment
    if connection.scalar(_HOLD_TASKS, {"id": assignment.id}) != assignment.tasks_revision:
        return False
    by_job = {job.id: marks for job, marks in results}
    grading_rows, submission_rows = [], []
    for row in connection.execute(_HOLD_OPEN, {"ids": list(by_job)}).all():
        marks, changes = by_job[row.job_id], None
        if row.marks is not None:
            marks = _keeping_grades(connection, row, assignment, marks)
        brief = [_brief(mark) for mark in marks]
        if row.marks is not None and row.regrade_id is not None:
            changes = _record_changes(connection, row, brief)
        whole = Result(marks=marks).SerializeToString()
        grading_rows.append({"key": row.job_id, "done": True, "marks": whole, "changes": changes})
        submission_rows.append(
            {
                "key": row.id,
                "grading_id": row.job_id,
                "tasks_revision": assignment.tasks_revision,
                "marks": Result(marks=brief).SerializeToString(),
                "uses_attempt": row.uses_attempt and (row.marks is not None or rules.usable(marks)),
            }
        )
    if grading_rows:
        connection.execute(_UPDATE_GRADING, grading_rows)
        connection.execute(_UPDATE_SUBMISSION, submission_rows)
    return True


def _brief(mark: Mark) -> Mark:
    score = mark.score if mark.HasField("score") else None
    return Mark(task=mark.task, status=mark.status, score=score, max_score=mark.max_score, flags=mark.flags)


def _keeping_grades(
    connection: sa.Connection, row: Row, assignment: Published, marks: Sequence[Mark]
) -> Sequence[Mark]:
    """A task that was graded before, and has not changed, keeps its mark if we now fail to grade it."""
    if all(mark.status != MARK_STATUS_NEEDS_REVIEW for mark in marks):
        return marks
    old_tasks = assignments.revision(connection, assignment.id, row.tasks_revision).tasks
    stored = connection.execute(sa.select(gradings.c.marks).where(gradings.c.id == row.grading_id)).scalar_one()
    graded = {mark.task: mark for mark in Result.FromString(stored).marks if mark.status == MARK_STATUS_GRADED}
    flag = "could not be graded again, so the earlier mark stands"
    kept = []
    for task, mark in zip(assignment.spec.tasks, marks, strict=True):
        if mark.status == MARK_STATUS_NEEDS_REVIEW and task.id in graded and task in old_tasks:
            mark = graded[task.id]
            if flag not in mark.flags:
                mark.flags.append(flag)
        kept.append(mark)
    return kept


def _record_changes(connection: sa.Connection, row: Row, marks: Sequence[Mark]) -> bytes | None:
    before = {mark.task: mark for mark in Result.FromString(row.marks).marks}
    after = {mark.task: mark for mark in marks}
    changed = [task for task in before | after if _in_words(before.get(task)) != _in_words(after.get(task))]
    if not changed:
        return None
    query = sa.select(assignment_table.c.course_id, regrades.c.actor).join(regrades)
    course_id, actor = connection.execute(query.where(regrades.c.id == row.regrade_id)).one()
    details = [
        (
            row.member_id,
            f"submission {row.id}, {task}: {_in_words(before.get(task))} became {_in_words(after.get(task))}",
        )
        for task in changed
    ]
    history.record(connection, course_id, actor, "regraded", details, assignment_id=row.assignment_id)
    changes = [Change(before=before.get(task), after=after.get(task)) for task in changed]
    return GetRegradeResponse(changes=changes).SerializeToString()


def _in_words(mark: Mark | None) -> str:
    if mark is None:
        return "no such exercise"
    if mark.status == MARK_STATUS_GRADED:
        return f"{mark.score:.12g}/{mark.max_score:.12g}"
    return MarkStatus.Name(mark.status).removeprefix("MARK_STATUS_").replace("_", " ").lower()
