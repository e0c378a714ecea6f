"""Taking work in: a student's own submission, or staff's import of many."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.assignment_pb2 import SourceFile
from layerlab.v1.gradebook_pb2 import Member
from layerlab.v1.report_pb2 import Text
from layerlab_server.course import assignments, inputs, jobs, roster
from layerlab_server.course.dispatch import Dispatcher
from layerlab_server.course.records import Records
from layerlab_server.course.tables import members, submissions, uploads
from layerlab_server.course.tokens import Caller
from layerlab_server.errors import Refusal, invalid

MIB = 1 << 20
MOST_FILES, LARGEST_WORK = 200, 8 * MIB
MOST_WORKS, LARGEST_BATCH = 200, 32 * MIB
# For one student and one assignment.
MOST_QUEUED, MOST_SUBMISSIONS, MOST_STORED = 20, 1000, 256 * MIB


class Upload:
    """Checked files, in the form in which they are stored."""

    def __init__(self, files: Sequence[SourceFile], unreadable: Sequence[Text] = ()) -> None:
        inputs.at_most("files", files, MOST_FILES)
        inputs.at_most("reasons why work is unreadable", unreadable, MOST_FILES)
        # Each has the limit to itself: the note that a file was left out must not take the others past it.
        sizes = sum(len(file.content) for file in files), sum(text.ByteSize() for text in unreadable)
        self.size = sum(sizes)
        if max(sizes) > LARGEST_WORK:
            rule = f"A submission can have {LARGEST_WORK // MIB} MiB, and this has {self.size / MIB:.1f}"
            raise invalid("TOO_LARGE", f"{rule}. Leave out data sets, and clear a notebook's outputs.")
        for file in files:
            inputs.text("A file's path", file.path, 1000, needed=True)
            if {"", ".", ".."} & set(file.path.split("/")):
                rule = "A file's path must be relative, like 'nn/linear.py'"
                raise invalid("BAD_PATH", f"{rule}; {inputs.quoted(file.path)} arrived.")
        inputs.distinct("The file", (file.path for file in files))
        work = pb.ImportedWork(files=files, unreadable=unreadable)
        self.content = work.SerializeToString(deterministic=True)
        self.digest = hashlib.sha256(self.content).hexdigest()


def _store(connection: sa.Connection, assignment_id: int, works: dict[int, tuple[Upload, dict[str, Any]]]) -> list[int]:
    """Takes each member's upload and further columns, and gives the new submissions' ids."""
    if not works:
        return []
    rows = [
        {"assignment_id": assignment_id, "member_id": member_id, "seed": secrets.randbits(63)}
        | {"digest": upload.digest, "size": upload.size, **columns}
        for member_id, (upload, columns) in works.items()
    ]
    made = connection.execute(submissions.insert().returning(submissions.c.id, submissions.c.member_id), rows).all()
    contents = [{"submission_id": row.id, "content": works[row.member_id][0].content} for row in made]
    connection.execute(uploads.insert(), contents)
    return sorted(row.id for row in made)


_LOCK_MEMBER = sa.select(members.c.id).where(members.c.id == sa.bindparam("id")).with_for_update(key_share=True)


def submit(
    connection: sa.Connection, caller: Caller, request: pb.SubmitRequest, arrived: float, dispatcher: Dispatcher
) -> int:
    if not request.files:
        raise invalid("NO_FILES", "A submission needs at least one file.")
    upload, request_id = Upload(request.files), inputs.request_id(request.request_id)
    assignment = assignments.find(connection, caller, request.assignment_id)
    if connection.scalar(_LOCK_MEMBER, {"id": caller.member_id}) is None:  # racing submits now take turns
        raise Refusal("UNAUTHENTICATED", "BAD_TOKEN", "You are no longer a member of this course.")
    records = Records(connection, assignment, [caller.member_id])
    for row in records.submissions[caller.member_id]:
        if request_id and row.request_id == request_id:
            if row.digest != upload.digest:
                raise invalid("REQUEST_ID_REUSED", "That request id was used for other files. Choose a new one.")
            return int(row.id)
    if not caller.staff:
        _admit(records, caller.member_id, upload, arrived)
    columns = {"request_id": request_id, "created": arrived, "uses_attempt": not caller.staff}
    columns |= {"imported": False, "lms_late": False}
    made = _store(connection, assignment.id, {caller.member_id: (upload, columns)})
    dispatcher.add(connection, made, submitter=caller.member_id)
    return made[0]


def _admit(records: Records, member_id: int, upload: Upload, arrived: float) -> None:
    terms, earlier = records.terms[member_id], records.submissions[member_id]
    if terms.cutoff is not None and arrived > terms.cutoff:
        closed = f"{datetime.fromtimestamp(terms.cutoff, UTC):%Y-%m-%d %H:%M} UTC"
        message = f"{terms.assignment.id} closed at {closed}. Ask your instructor if you need an extension."
        raise Refusal("FAILED_PRECONDITION", "PAST_CUTOFF", message)
    used = records.attempts_used(member_id)
    if terms.attempts_left(used) == 0:
        message = f"You have used all your attempts at {terms.assignment.id} ({used}). Your instructor can grant more."
        raise Refusal("FAILED_PRECONDITION", "NO_ATTEMPTS_LEFT", message)
    if sum(row.marks is None for row in earlier) >= MOST_QUEUED:
        message = f"{MOST_QUEUED} of your submissions are still waiting to be graded. Try again when one is done."
        raise Refusal("RESOURCE_EXHAUSTED", "TOO_MANY_QUEUED", message, retry_after=2)
    if len(earlier) >= MOST_SUBMISSIONS or sum(row.size for row in earlier) + upload.size > MOST_STORED:
        limit = f"{MOST_SUBMISSIONS:,} submissions or {MOST_STORED // MIB} MiB"
        message = f"The server keeps {limit} of yours for one assignment. Give this work to your instructor."
        raise Refusal("FAILED_PRECONDITION", "QUOTA_USED", message)


def _lateness(work: pb.ImportedWork) -> dict[str, Any]:
    handed_in = inputs.seconds("submit_time", work.submit_time) if work.HasField("submit_time") else None
    late_by = work.late_by.seconds + work.late_by.nanos / 1e9 if work.HasField("late_by") else None
    if late_by is not None and not 0 <= late_by < inputs.LAST_SECOND:
        raise invalid("BAD_TIME", f"late_by must be from 0 to a thousand years; {late_by:g} s arrived.")
    return {"lms_time": handed_in, "lms_late_by": late_by, "lms_late": work.late}


def import_works(
    connection: sa.Connection, caller: Caller, request: pb.ImportSubmissionsRequest, dispatcher: Dispatcher
) -> pb.ImportSubmissionsResponse:
    inputs.at_most("students' works", request.works, MOST_WORKS)
    checked = [_checked(work) for work in request.works]
    if (size := sum(upload.size for upload, _ in checked)) > LARGEST_BATCH:
        rule = f"A batch can have {LARGEST_BATCH // MIB} MiB, and this has {size / MIB:.1f}"
        raise invalid("TOO_LARGE", f"{rule}. Send fewer students at a time.")
    roster.lock_course(connection, caller.course_id)
    assignment = assignments.find(connection, caller, request.assignment_id)
    students = [Member(id=w.student.id, name=w.student.name, email=w.student.email) for w in request.works]
    people = roster.enrol(connection, caller.course_id, students)
    records = Records(connection, assignment, [person.id for person in people.values()])

    reply, new, again = pb.ImportSubmissionsResponse(), {}, []
    for student, (upload, lateness) in zip(students, checked, strict=True):
        member_id = people[student.id].id
        last = next((row for row in reversed(records.submissions[member_id]) if row.imported), None)
        if last is None or last.digest != upload.digest:
            new[member_id] = upload, {"created": time.time(), "uses_attempt": False, "imported": True, **lateness}
            continue
        if any(getattr(last, name) != value for name, value in lateness.items()):
            connection.execute(submissions.update().where(submissions.c.id == last.id).values(lateness))
        failed = any(jobs.GRADER_FAILED in mark.flags for mark in records.attempt(last).marks)
        if last.tasks_revision == assignment.tasks_revision and not failed:
            reply.unchanged.append(student.id)
        elif not last.queued:
            again.append(last.id)
    dispatcher.add(connection, again + _store(connection, assignment.id, new))
    return reply


def _checked(work: pb.ImportedWork) -> tuple[Upload, dict[str, Any]]:
    try:
        return Upload(work.files, work.unreadable), _lateness(work)
    except Refusal as refusal:
        raise invalid(refusal.reason, f"{inputs.quoted(work.student.id)}: {refusal.message}") from refusal
