"""The calls that read grades and submissions. Whatever goes to a student passes through `disclosure`."""

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import Grade
from layerlab_server.course import assignments, disclosure, inputs, roster
from layerlab_server.course.paging import page
from layerlab_server.course.records import QUEUED, Records
from layerlab_server.course.tables import members, submissions, uploads
from layerlab_server.course.tokens import Caller
from layerlab_server.errors import Refusal

MOST_AWAITED, MOST_ANSWERED = 1000, 200

_WHOSE = sa.select(submissions.c.id, submissions.c.member_id, submissions.c.assignment_id, members.c.login).join(
    members
)
_ONE = _WHOSE.where(submissions.c.id == sa.bindparam("id"), members.c.course_id == sa.bindparam("course"))


def get_assignment(
    connection: sa.Connection, caller: Caller, request: pb.GetAssignmentRequest
) -> pb.GetAssignmentResponse:
    assignment = assignments.find(connection, caller, request.assignment_id)
    terms = Records(connection, assignment, [caller.member_id]).terms_message(caller.member_id)
    return pb.GetAssignmentResponse(assignment=assignment.spec, revision=assignment.revision, terms=terms)


def get_submission(
    connection: sa.Connection, caller: Caller, request: pb.GetSubmissionRequest
) -> pb.GetSubmissionResponse:
    found = connection.execute(_ONE, {"id": inputs.row_id(request.submission_id), "course": caller.course_id}).first()
    if found is None or not (caller.staff or found.member_id == caller.member_id):
        raise Refusal("NOT_FOUND", "NO_SUCH_SUBMISSION", "No submission that you may read has that id.")
    records = Records(connection, assignments.by_id(connection, found.assignment_id), [found.member_id])
    submission = records.submission(caller, found, with_reports=True)
    if request.with_files:
        content = connection.execute(sa.select(uploads.c.content).where(uploads.c.submission_id == found.id))
        submission.files.extend(pb.ImportedWork.FromString(content.scalar_one()).files)
    return pb.GetSubmissionResponse(submission=submission, terms=records.terms_message(found.member_id))


def list_submissions(
    connection: sa.Connection, caller: Caller, request: pb.ListSubmissionsRequest
) -> pb.ListSubmissionsResponse:
    assignment = assignments.find(connection, caller, request.assignment_id)
    query = _WHOSE.where(submissions.c.assignment_id == assignment.id)
    if request.student or not caller.staff:
        person = roster.find(connection, caller, request.student or caller.login)
        query = query.where(submissions.c.member_id == person.id)
    rows, token = page(connection, query, submissions.c.id, request)
    records = Records(connection, assignment, {row.member_id for row in rows})
    found = [records.submission(caller, row, with_reports=False) for row in rows]
    return pb.ListSubmissionsResponse(submissions=found, next_page_token=token)


def get_grade(connection: sa.Connection, caller: Caller, request: pb.GetGradeRequest) -> pb.GetGradeResponse:
    assignment = assignments.find(connection, caller, request.assignment_id)
    person = roster.find(connection, caller, request.student or caller.login)
    records = Records(connection, assignment, [person.id])
    [grade] = records.grades([person], with_reports=True)
    if not caller.staff:
        grade = disclosure.grade(grade, records.terms[person.id])
    return pb.GetGradeResponse(grade=grade, terms=records.terms_message(person.id))


def list_grades(connection: sa.Connection, caller: Caller, request: pb.ListGradesRequest) -> pb.ListGradesResponse:
    assignment = assignments.find(connection, caller, request.assignment_id)
    query = sa.select(members).where(members.c.course_id == caller.course_id, ~members.c.staff)
    people, token = page(connection, query, members.c.login, request)
    records = Records(connection, assignment, [person.id for person in people])
    return pb.ListGradesResponse(
        grades=records.grades(people, with_reports=request.with_reports), next_page_token=token
    )


def ready_grades(
    connection: sa.Connection, caller: Caller, request: pb.AwaitGradesRequest
) -> tuple[list[Grade], set[int]]:
    """The grades of the students who have nothing queued, and the submissions that hold up the others."""
    inputs.at_most("students", request.students, MOST_AWAITED)
    assignment = assignments.find(connection, caller, request.assignment_id)
    people = {person.id: person for person in roster.find_all(connection, caller, list(request.students)).values()}
    query = sa.select(submissions.c.id, submissions.c.member_id).where(
        submissions.c.member_id.in_(people), submissions.c.assignment_id == assignment.id, QUEUED
    )
    queued = connection.execute(query).all()
    busy = {row.member_id for row in queued}
    ready = [person for person in people.values() if person.id not in busy][:MOST_ANSWERED]
    grades = []
    if ready:
        grades = Records(connection, assignment, [person.id for person in ready]).grades(ready, with_reports=True)
    return grades, {row.id for row in queued}
