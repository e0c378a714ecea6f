"""The record of what staff did, and of the scores that regrades changed."""

import time
from collections.abc import Iterable

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import Event
from layerlab_server.course.paging import page
from layerlab_server.course.rules import timestamp
from layerlab_server.course.tables import assignments, events, members
from layerlab_server.course.tokens import Caller


def record(
    connection: sa.Connection,
    course_id: int,
    actor: str,
    action: str,
    details: Iterable[tuple[int | None, str]],
    *,
    assignment_id: int | None = None,
    request_id: str | None = None,
) -> None:
    """One event for each member and detail."""
    common = {"course_id": course_id, "assignment_id": assignment_id, "request_id": request_id}
    common |= {"actor": actor, "action": action}
    rows = [{**common, "created": time.time(), "member_id": member, "detail": detail} for member, detail in details]
    if rows:
        connection.execute(events.insert(), rows)


def list_events(connection: sa.Connection, caller: Caller, request: pb.ListEventsRequest) -> pb.ListEventsResponse:
    query = (
        sa.select(events, assignments.c.name, members.c.login)
        .select_from(events.outerjoin(assignments).outerjoin(members, members.c.id == events.c.member_id))
        .where(events.c.course_id == caller.course_id)
    )
    if request.assignment_id:
        query = query.where(assignments.c.name == request.assignment_id)
    if request.student:
        query = query.where(members.c.login == request.student)
    rows, token = page(connection, query, events.c.id, request)
    found = [
        Event(
            time=timestamp(row.created),
            actor=row.actor,
            action=row.action,
            assignment_id=row.name,
            student=row.login,
            detail=row.detail,
        )
        for row in rows
    ]
    return pb.ListEventsResponse(events=found, next_page_token=token)
