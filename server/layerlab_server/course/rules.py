"""From attempts to a grade: lateness, penalties, overrides and which attempt counts. Pure functions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from google.protobuf.timestamp_pb2 import Timestamp

from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import (
    MARK_STATUS_AWAITING_MARKS,
    MARK_STATUS_GRADED,
    MARK_STATUS_MISSING,
    MARK_STATUS_NEEDS_REVIEW,
    Mark,
    Task,
)

DAY = 24 * 60 * 60
TOTAL = ""  # in place of a task's id


def timestamp(seconds: float | None) -> Timestamp | None:
    if seconds is None:
        return None
    time = Timestamp()
    time.FromMicroseconds(round(seconds * 1e6))
    return time


@dataclass(frozen=True)
class Terms:
    """An assignment as it applies to one student."""

    assignment: pb.Assignment
    extended_to: float | None = None
    extra_attempts: int = 0

    @property
    def deadline(self) -> float | None:
        """The assignment's own, which an extension is measured from."""
        due = self._stated("due_time")
        return self._stated("cutoff_time") if due is None else due

    @property
    def extension(self) -> float:
        if self.extended_to is None or self.deadline is None:
            return 0
        return max(self.extended_to - self.deadline, 0)

    @property
    def due(self) -> float | None:
        return self._extended("due_time")

    @property
    def cutoff(self) -> float | None:
        return self._extended("cutoff_time")

    @property
    def full_feedback(self) -> float | None:
        return self._extended("full_feedback_time")

    def attempts_left(self, used: int) -> int | None:
        limit = self.assignment.max_attempts
        return max(limit + self.extra_attempts - used, 0) if limit else None

    def message(self, used: int) -> pb.Terms:
        left = self.attempts_left(used)
        return pb.Terms(due_time=timestamp(self.due), cutoff_time=timestamp(self.cutoff), attempts_left=left)

    def _stated(self, name: str) -> float | None:
        stated = {descriptor.name: value for descriptor, value in self.assignment.ListFields()}
        return stated[name].ToMicroseconds() / 1e6 if name in stated else None

    def _extended(self, name: str) -> float | None:
        time = self._stated(name)
        return None if time is None else time + self.extension


@dataclass(frozen=True)
class Attempt:
    """A submission, as far as the rules care."""

    id: int
    created: float
    marks: Sequence[Mark] = ()  # none until it is first graded
    queued: bool = False
    outdated: bool = False
    imported: bool = False
    lms_time: float | None = None
    lms_late_by: float | None = None
    lms_late: bool = False


@dataclass(frozen=True)
class Standing:
    """All that is on record for one student and one assignment."""

    terms: Terms
    attempts: list[Attempt] = field(default_factory=list)  # oldest first
    scores: dict[str, pb.Score] = field(default_factory=dict)  # by task
    scored: dict[str, float] = field(default_factory=dict)  # when, by task


def lateness(terms: Terms, attempt: Attempt) -> tuple[float, float]:
    """How many seconds late, and the fraction that this costs."""
    handed_in = attempt.lms_time if attempt.imported else attempt.created
    late_by = 0.0
    if attempt.lms_late_by is not None:
        late_by = attempt.lms_late_by - terms.extension
        handed_in = None if terms.due is None else terms.due + late_by
    elif handed_in is not None and terms.due is not None:
        late_by = handed_in - terms.due
    late_by = max(round(late_by, 3), 0)
    if attempt.imported and handed_in is not None and terms.cutoff is not None and handed_in > terms.cutoff:
        return late_by, 1.0
    return late_by, min(round(math.ceil(late_by / DAY) * terms.assignment.late_penalty, 6), 1.0)


def usable(marks: Sequence[Mark]) -> bool:
    """Not so if it needs review, or we found nothing in it. Such work uses no attempt."""
    statuses = {mark.status for mark in marks}
    found = MARK_STATUS_GRADED in statuses or MARK_STATUS_MISSING not in statuses
    return found and MARK_STATUS_NEEDS_REVIEW not in statuses


def max_score(assignment: pb.Assignment) -> float:
    return round(sum(task.points for task in assignment.tasks), 6)


def unmarked(task: Task) -> Mark:
    status = MARK_STATUS_AWAITING_MARKS if task.manual else MARK_STATUS_MISSING
    return Mark(task=task.id, status=status, max_score=task.points)


def result(terms: Terms, attempt: Attempt | None, scores: Mapping[str, pb.Score]) -> pb.Result:
    outcome = pb.Result(max_score=max_score(terms.assignment), shown=pb.FEEDBACK_FULL)
    graded = {mark.task: mark for mark in attempt.marks} if attempt else {}
    if graded or attempt is None:
        for task in terms.assignment.tasks:
            outcome.marks.append(graded.get(task.id) or unmarked(task))
            if task.id in scores:
                _set_by_hand(outcome.marks[-1], task, scores[task.id].score)
    outcome.status = _status(outcome.marks)
    if attempt:
        late_by, outcome.penalty = lateness(terms, attempt)
        if late_by:
            outcome.late_by.FromMilliseconds(round(late_by * 1000))
        if attempt.lms_late:
            outcome.flags.append("The LMS marks it late but gives no time, so no penalty was applied.")
        if attempt.queued or attempt.outdated:
            outcome.status = pb.GRADE_STATUS_QUEUED if attempt.queued else pb.GRADE_STATUS_OUTDATED
    outcome.subtotal = round(sum(mark.score for mark in outcome.marks) * (1 - outcome.penalty), 6)
    if outcome.status == pb.GRADE_STATUS_FINAL:
        outcome.score = outcome.subtotal
    return outcome


def _set_by_hand(mark: Mark, task: Task, score: float) -> None:
    mark.max_score = task.points
    if score > task.points:
        mark.status = MARK_STATUS_NEEDS_REVIEW
        mark.ClearField("score")
        mark.flags.append(f"The score set by hand, {score:g}, is more than the exercise is now worth.")
    else:
        mark.status, mark.score = MARK_STATUS_GRADED, score


def _status(marks: Sequence[Mark]) -> pb.GradeStatus.ValueType:
    statuses = {mark.status for mark in marks}
    if MARK_STATUS_NEEDS_REVIEW in statuses:
        return pb.GRADE_STATUS_NEEDS_REVIEW
    if MARK_STATUS_MISSING in statuses and MARK_STATUS_GRADED not in statuses:
        return pb.GRADE_STATUS_MISSING
    if MARK_STATUS_AWAITING_MARKS in statuses:
        return pb.GRADE_STATUS_AWAITING_MARKS
    return pb.GRADE_STATUS_INCOMPLETE if MARK_STATUS_MISSING in statuses else pb.GRADE_STATUS_FINAL


def candidates(attempts: Sequence[Attempt]) -> list[Attempt]:
    """An import replaces the one before it."""
    last_import = max((attempt.id for attempt in attempts if attempt.imported), default=None)
    return [attempt for attempt in attempts if not attempt.imported or attempt.id == last_import]


def grade(standing: Standing) -> tuple[Attempt | None, pb.Result]:
    """The attempt that counts, and the student's result."""
    terms, attempts = standing.terms, candidates(standing.attempts)
    results = {attempt.id: result(terms, attempt, standing.scores) for attempt in attempts}

    def merit(attempt: Attempt) -> tuple[bool, bool, float, bool, int]:
        outcome = results[attempt.id]
        # Manual marks and overrides can settle a review, but do not make an empty submission a real one.
        settled = all(mark.status != MARK_STATUS_NEEDS_REVIEW for mark in outcome.marks)
        real = any(mark.status in (MARK_STATUS_GRADED, MARK_STATUS_NEEDS_REVIEW) for mark in attempt.marks)
        if terms.assignment.counting == pb.COUNTING_LAST:
            return real and settled, real, 0, False, attempt.id
        return real and settled, real, outcome.subtotal, outcome.HasField("score"), attempt.id

    counting = max(attempts, key=merit, default=None)
    outcome = results[counting.id] if counting else result(terms, None, standing.scores)
    others = {results[attempt.id].status for attempt in attempts if attempt is not counting}
    if pb.GRADE_STATUS_NEEDS_REVIEW in others and outcome.status != pb.GRADE_STATUS_NEEDS_REVIEW:
        outcome.flags.append("Another attempt needs review, and does not count until it has had one.")
    for unsettled in (pb.GRADE_STATUS_OUTDATED, pb.GRADE_STATUS_QUEUED):  # that attempt may yet be the one
        if unsettled in others and outcome.status != pb.GRADE_STATUS_QUEUED:
            outcome.status = unsettled
            outcome.ClearField("score")
    _override_total(outcome, standing)
    return counting, outcome


def _override_total(outcome: pb.Result, standing: Standing) -> None:
    manual = {task.id for task in standing.terms.assignment.tasks if task.manual}
    overridden = [time for task, time in standing.scored.items() if task not in manual]
    if overridden and standing.attempts and standing.attempts[-1].created > min(overridden):
        outcome.flags.append("Work arrived after a score was overridden; the override still holds.")
    if TOTAL not in standing.scores:
        return
    total = standing.scores[TOTAL].score
    if total > outcome.max_score:
        outcome.status = pb.GRADE_STATUS_NEEDS_REVIEW
        outcome.ClearField("score")
        outcome.flags.append(f"The total set by hand, {total:g}, is more than the assignment is now worth.")
    else:
        outcome.status, outcome.score, outcome.subtotal, outcome.penalty = pb.GRADE_STATUS_FINAL, total, total, 0
