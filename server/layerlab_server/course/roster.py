"""Courses, their members and their invitations."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import ROLE_STAFF, ROLE_STUDENT, ROLE_UNSPECIFIED, Member
from layerlab_server.course import history, inputs, tokens
from layerlab_server.course.paging import page
from layerlab_server.course.tables import Row, courses, events, members, submissions
from layerlab_server.course.tables import tokens as token_table
from layerlab_server.course.tokens import Caller
from layerlab_server.errors import Refusal

MOST_AT_ONCE = 5000

Link = Callable[[str], str]


def message(row: Row) -> Member:
    return Member(id=row.login, name=row.name, email=row.email, role=ROLE_STAFF if row.staff else ROLE_STUDENT)


def lock_course(connection: sa.Connection, course_id: int) -> None:
    """Staff's changes to a course go one at a time. Submissions do not wait for them."""
    connection.execute(sa.select(courses.c.id).where(courses.c.id == course_id).with_for_update(key_share=True))


def _known(connection: sa.Connection, course_id: int, logins: Sequence[str]) -> dict[str, Row]:
    query = sa.select(members).where(members.c.course_id == course_id, members.c.login.in_(logins))
    return {row.login: row for row in connection.execute(query)}


def find_all(connection: sa.Connection, caller: Caller, logins: Sequence[str]) -> dict[str, Row]:
    if not caller.staff and set(logins) != {caller.login}:
        raise Refusal("PERMISSION_DENIED", "NOT_YOURS", "A student can read only their own work.")
    found = _known(connection, caller.course_id, logins)
    if unknown := [login for login in logins if login not in found]:
        names = ", ".join(map(inputs.quoted, unknown[:5])) + (" and others" if len(unknown) > 5 else "")
        raise Refusal("NOT_FOUND", "NO_SUCH_MEMBER", f"The course has no member {names}. Check the roster.")
    return found


def find(connection: sa.Connection, caller: Caller, login: str) -> Row:
    return find_all(connection, caller, [login])[login]


def enrol(connection: sa.Connection, course_id: int, people: Sequence[Member]) -> dict[str, Row]:
    """Adds those who are new, and updates the names and addresses of the rest."""
    for person in people:
        inputs.text("A member's id", person.id, 200, needed=True)
        inputs.text("A name", person.name, 200)
        inputs.text("An email address", person.email, 320)
    logins = [person.id for person in people]
    inputs.distinct("The member", logins)
    known = _known(connection, course_id, logins)
    new = []
    for person in people:
        row, staff = known.get(person.id), person.role == ROLE_STAFF
        if row is None:
            details = {"login": person.id, "name": person.name, "email": person.email, "staff": staff}
            new.append({"course_id": course_id, **details})
            continue
        if person.role != ROLE_UNSPECIFIED and staff != row.staff:
            role = "staff" if row.staff else "a student"
            sentence = f"{person.id!r} is already in the course as {role}. Use another id, or delete that member."
            raise Refusal("ALREADY_EXISTS", "ROLE_DIFFERS", sentence)
        name, email = person.name or row.name, person.email or row.email
        if (name, email) != (row.name, row.email):
            connection.execute(members.update().where(members.c.id == row.id).values(name=name, email=email))
    if new:
        connection.execute(members.insert(), new)
    return _known(connection, course_id, logins)


def appoint(connection: sa.Connection, course: str, login: str) -> Caller:
    """Makes someone staff of a course, which is created if need be. This is the operator's way in."""
    inputs.text("A course's name", course, 200, needed=True)
    course_id = connection.scalar(sa.select(courses.c.id).where(courses.c.name == course))
    if course_id is None:
        course_id = connection.execute(courses.insert().values(name=course).returning(courses.c.id)).scalar_one()
    lock_course(connection, course_id)
    row = enrol(connection, course_id, [Member(id=login, role=ROLE_STAFF)])[login]
    connection.execute(members.update().where(members.c.id == row.id).values(invited_by=""))
    return Caller(course_id, row.id, login, staff=True)


def get_caller(connection: sa.Connection, caller: Caller, _request: pb.GetCallerRequest) -> pb.GetCallerResponse:
    course = connection.scalar(sa.select(courses.c.name).where(courses.c.id == caller.course_id))
    return pb.GetCallerResponse(course=course, member=message(find(connection, caller, caller.login)))


def _invite(connection: sa.Connection, rows: Sequence[Row], link: Link, request_id: str = "") -> list[pb.Invitation]:
    ids = [row.id for row in rows]
    connection.execute(token_table.delete().where(token_table.c.member_id.in_(ids)))
    connection.execute(members.update().where(members.c.id.in_(ids)).values(invited_by=request_id))
    made = tokens.issue(connection, [(row.login, row.id) for row in rows])
    return [pb.Invitation(member=message(row), token=t, link=link(t)) for row, t in zip(rows, made, strict=True)]


def add(connection: sa.Connection, caller: Caller, request: pb.AddMembersRequest, link: Link) -> pb.AddMembersResponse:
    inputs.at_most("members", request.members, MOST_AT_ONCE)
    request_id = inputs.request_id(request.request_id)
    lock_course(connection, caller.course_id)
    enrolled = enrol(connection, caller.course_id, request.members)
    rows = [enrolled[person.id] for person in request.members]
    details = [(row.id, "as staff" if row.staff else "as a student") for row in rows if row.invited_by is None]
    history.record(connection, caller.course_id, caller.login, "enrolled", details)
    uninvited = [row for row in rows if row.invited_by in (None, request_id)]
    return pb.AddMembersResponse(invitations=_invite(connection, uninvited, link, request.request_id))


def list_members(connection: sa.Connection, caller: Caller, request: pb.ListMembersRequest) -> pb.ListMembersResponse:
    query = sa.select(members).where(members.c.course_id == caller.course_id)
    rows, token = page(connection, query, members.c.login, request)
    return pb.ListMembersResponse(members=map(message, rows), next_page_token=token)


def reissue(
    connection: sa.Connection, caller: Caller, request: pb.ReissueInvitationRequest, link: Link
) -> pb.ReissueInvitationResponse:
    lock_course(connection, caller.course_id)
    row = find(connection, caller, request.member)
    history.record(connection, caller.course_id, caller.login, "reissued", [(row.id, "earlier links were revoked")])
    return pb.ReissueInvitationResponse(invitation=_invite(connection, [row], link)[0])


def delete(connection: sa.Connection, caller: Caller, request: pb.DeleteMemberRequest) -> pb.DeleteMemberResponse:
    if request.member == caller.login:
        sentence = "You cannot delete yourself, as the course could be left without staff. Ask a colleague."
        raise Refusal("FAILED_PRECONDITION", "DELETING_SELF", sentence)
    request_id = inputs.request_id(request.request_id)
    lock_course(connection, caller.course_id)
    repeated = sa.exists().where(events.c.course_id == caller.course_id, events.c.request_id == request_id)
    if request_id and connection.scalar(sa.select(repeated)):
        return pb.DeleteMemberResponse()
    row = find(connection, caller, request.member)
    count = connection.scalars(sa.select(sa.func.count()).where(submissions.c.member_id == row.id)).one()
    connection.execute(members.delete().where(members.c.id == row.id))
    # The record must not keep the name that was to be forgotten.
    details = [(None, f"a member, with {count} submissions")]
    history.record(connection, caller.course_id, caller.login, "deleted", details, request_id=request_id)
    return pb.DeleteMemberResponse(submissions=count)
