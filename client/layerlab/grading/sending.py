"""A class sent through the Course service, a window at a time, so that the workers are busy and memory stays flat.

The service keeps every result and knows work that it has seen, so carrying on is just running again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from layerlab.course.client import Course
from layerlab.errors import Error
from layerlab.grading.handin import Handin
from layerlab.harness.wording import say
from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import Assignment, Grade, Member, Score
from layerlab.v1.report_pb2 import Text

WINDOW = 300
BATCH = 50
BATCH_BYTES = 8 << 20  # a batch closes at this, so with its last work it is within the service's 32 MB

_WEST = timedelta(hours=12)  # the furthest that a clock is behind UTC


class Sent(NamedTuple):
    work: pb.ImportedWork
    remarks: list[Text]
    problems: list[Text]  # with files that were left out
    handin: Handin
    reused: bool = False  # the service had graded this very work before


def publish(course: Course, assignment: Assignment) -> None:
    """Students' own submissions must not have their assignment revised, or be outranked, as a side effect."""
    if any(known.id == assignment.id for known in course.assignments()) and course.has_submissions(assignment.id):
        raise Error(
            f"Students have submitted to {assignment.id!r} on this server. Give this assignment another id.",
            reason="LIVE_ASSIGNMENT",
        )
    course.publish(assignment)


def graded(
    course: Course, assignment_id: str, works: Iterable[Sent], scores: Sequence[Score]
) -> Iterator[tuple[Grade, Sent]]:
    """Each student's grade, as it is ready."""
    scores_of = defaultdict(list)
    for score in scores:
        scores_of[score.student].append(score)
    waiting: dict[str, Sent] = {}

    def finished(leave: int) -> Iterator[tuple[Grade, Sent]]:
        while len(waiting) > leave:
            for grade in course.await_grades(assignment_id, islice(waiting, BATCH)):  # the oldest come first
                yield grade, waiting.pop(grade.student.id)

    for batch in _batches(works):
        unchanged = course.import_work(assignment_id, [sent.work for sent in batch])
        if given := [score for sent in batch for score in scores_of.get(sent.work.student.id, ())]:
            course.set_scores(assignment_id, given)
        for sent in batch:
            student = sent.work.student.id
            waiting[student] = sent._replace(work=pb.ImportedWork(), reused=student in unchanged)
        yield from finished(leave=WINDOW - BATCH)
    yield from finished(leave=0)


def prepared(handin: Handin, assignment: Assignment, zone: tzinfo | None) -> Sent:
    """Reads the work. `zone` is that of the LMS's clock."""
    work, student, remarks = handin.work(), handin.student, list(handin.remarks)
    message = pb.ImportedWork(
        student=Member(id=student.id, name=student.name, email=student.email),
        files=work.files,
        unreadable=work.problems,
    )
    if isinstance(handin.late, timedelta):
        message.late_by.FromTimedelta(handin.late)
    elif handin.late:
        message.late = True
    elif handin.time and zone:
        message.submit_time.FromDatetime(handin.time.replace(tzinfo=zone))
    elif handin.time and assignment.HasField("due_time") and handin.time > assignment.due_time.ToDatetime() - _WEST:
        remarks.append(say("Handed in at {time} in an unknown time zone, so it may be late.", time=handin.time))
    return Sent(message, remarks, work.problems if work.files else [], handin)


def _batches(works: Iterable[Sent]) -> Iterator[list[Sent]]:
    batch, size = [], 0
    for sent in works:
        batch.append(sent)
        size += sent.work.ByteSize()
        if len(batch) == BATCH or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
