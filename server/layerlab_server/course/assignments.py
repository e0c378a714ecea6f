"""Publishing, revising and finding assignments. Every revision is kept."""

import re
from dataclasses import dataclass

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import COUNTING_BEST, FEEDBACK_FULL, Assignment, Counting, Feedback
from layerlab_server.course import history, inputs, roster
from layerlab_server.course.paging import page
from layerlab_server.course.tables import assignments, revisions, submissions
from layerlab_server.course.tasks import completed_tasks
from layerlab_server.course.tokens import Caller
from layerlab_server.errors import Refusal, invalid

LARGEST = 1 << 20
MOST_ATTEMPTS = 1000


@dataclass(frozen=True)
class Published:
    id: int
    revision: int
    tasks_revision: int
    spec: Assignment


_CURRENT = sa.select(assignments, revisions.c.spec).join(
    revisions, sa.and_(revisions.c.assignment_id == assignments.c.id, revisions.c.number == assignments.c.revision)
)
_BY_ID = _CURRENT.where(assignments.c.id == sa.bindparam("id"))
_BY_NAME = _CURRENT.where(assignments.c.course_id == sa.bindparam("course"), assignments.c.name == sa.bindparam("name"))

# A student's imports before their latest are kept, but no longer graded or counted.
_later = submissions.alias("later")
REPLACED = submissions.c.imported & sa.exists().where(
    _later.c.member_id == submissions.c.member_id,
    _later.c.assignment_id == submissions.c.assignment_id,
    _later.c.imported,
    _later.c.id > submissions.c.id,
)


def _first(connection: sa.Connection, query: sa.Executable, **values: object) -> Published | None:
    row = connection.execute(query, values).first()
    return Published(row.id, row.revision, row.tasks_revision, Assignment.FromString(row.spec)) if row else None


def find(connection: sa.Connection, caller: Caller, name: str) -> Published:
    if found := _first(connection, _BY_NAME, course=caller.course_id, name=name):
        return found
    query = sa.select(assignments.c.name).where(assignments.c.course_id == caller.course_id)
    names = ", ".join(connection.scalars(query.order_by(assignments.c.name).limit(20))) or "none yet"
    message = f"The course has no assignment {inputs.quoted(name)}. It has: {names}."
    raise Refusal("NOT_FOUND", "NO_SUCH_ASSIGNMENT", message)


def by_id(connection: sa.Connection, assignment_id: int) -> Published:
    found = _first(connection, _BY_ID, id=assignment_id)
    assert found, "assignments are never deleted"
    return found


def revision(connection: sa.Connection, assignment_id: int, number: int) -> Assignment:
    query = sa.select(revisions.c.spec).where(revisions.c.assignment_id == assignment_id, revisions.c.number == number)
    return Assignment.FromString(connection.execute(query).scalar_one())


def completed(given: Assignment) -> Assignment:
    """A checked copy, with its defaults filled in."""

    def refuse(message: str) -> Refusal:
        return invalid("BAD_ASSIGNMENT", message)

    if given.ByteSize() > LARGEST:
        raise refuse(f"An assignment can have {LARGEST:,} bytes, and this has {given.ByteSize():,}.")
    if not re.fullmatch(r"\w[\w.-]{0,63}", given.id):
        rule = "An assignment's id is 1 to 64 letters, digits, '.', '_' or '-', such as 'hw1'"
        raise refuse(f"{rule}; {inputs.quoted(given.id)} arrived.")
    if not 0 <= given.late_penalty <= 1:
        raise refuse(
            f"late_penalty is a fraction from 0 to 1, such as 0.1 for 10% a day; {given.late_penalty} arrived."
        )
    if given.max_attempts > MOST_ATTEMPTS:
        raise refuse(f"max_attempts can be at most {MOST_ATTEMPTS:,}. Leave it out for no limit.")
    if given.counting not in Counting.values() or given.feedback not in Feedback.values():
        raise refuse("This server does not know that value of counting or feedback. Upgrade it.")
    due, cutoff = inputs.seconds("due_time", given.due_time), inputs.seconds("cutoff_time", given.cutoff_time)
    inputs.seconds("full_feedback_time", given.full_feedback_time)
    if given.HasField("cutoff_time") and cutoff < due:
        raise refuse("The cut-off is before the due time. Move it later, or leave it out.")
    spec = Assignment()
    spec.CopyFrom(given)
    spec.title = inputs.text("A title", given.title, 200) or given.id
    spec.counting, spec.feedback = given.counting or COUNTING_BEST, given.feedback or FEEDBACK_FULL
    del spec.tasks[:]
    spec.tasks.extend(completed_tasks(given.tasks))
    return spec


def publish(connection: sa.Connection, caller: Caller, spec: Assignment) -> pb.PublishAssignmentResponse:
    roster.lock_course(connection, caller.course_id)
    current = _first(connection, _BY_NAME, course=caller.course_id, name=spec.id)
    if current is None:
        values = {"course_id": caller.course_id, "name": spec.id, "revision": 0, "tasks_revision": 0}
        new_id = connection.execute(assignments.insert().returning(assignments.c.id), values).scalar_one()
        current = Published(new_id, 0, 0, Assignment(id=spec.id))
    if spec != current.spec:
        current = _revise(connection, caller, current, spec)
    outdated = sa.select(sa.func.count()).where(
        submissions.c.assignment_id == current.id, submissions.c.tasks_revision != current.tasks_revision, ~REPLACED
    )
    return pb.PublishAssignmentResponse(
        assignment=spec, revision=current.revision, outdated=connection.scalars(outdated).one()
    )


def _revise(connection: sa.Connection, caller: Caller, old: Published, spec: Assignment) -> Published:
    changed = [name for name in spec.DESCRIPTOR.fields_by_name if getattr(spec, name) != getattr(old.spec, name)]
    number = old.revision + 1
    new = Published(old.id, number, number if "tasks" in changed else old.tasks_revision, spec)
    connection.execute(revisions.insert().values(assignment_id=new.id, number=number, spec=spec.SerializeToString()))
    update = assignments.update().where(assignments.c.id == new.id)
    connection.execute(update.values(revision=number, tasks_revision=new.tasks_revision))
    detail = f"revision {number}" + (f" changes {', '.join(changed)}" if old.revision else "")
    history.record(connection, caller.course_id, caller.login, "published", [(None, detail)], assignment_id=new.id)
    return new


def list_assignments(
    connection: sa.Connection, caller: Caller, request: pb.ListAssignmentsRequest
) -> pb.ListAssignmentsResponse:
    query = _CURRENT.where(assignments.c.course_id == caller.course_id)
    rows, token = page(connection, query, assignments.c.name, request)
    specs = [Assignment.FromString(row.spec) for row in rows]
    return pb.ListAssignmentsResponse(assignments=specs, next_page_token=token)
