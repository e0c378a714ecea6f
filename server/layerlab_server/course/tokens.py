"""Tokens, of which only a hash is stored, and whom they stand for."""

import hashlib
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from layerlab_server.course.tables import Row, courses, members, tokens
from layerlab_server.errors import Refusal, invalid


@dataclass(frozen=True)
class Caller:
    """A member of a course, making a call."""

    course_id: int
    member_id: int
    login: str
    staff: bool


def _digest(token: str) -> str:
    # A token is 192 random bits, so a salt or a slow hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()


def issue(connection: sa.Connection, holders: Sequence[tuple[str, int | None]]) -> list[str]:
    """A new token for each name and member. One with no member is compute-only."""
    made = ["ll_" + secrets.token_urlsafe(24) for _ in holders]
    rows = [
        {"name": name, "member_id": member_id, "digest": _digest(token), "created": time.time()}
        for (name, member_id), token in zip(holders, made, strict=True)
    ]
    if rows:
        connection.execute(tokens.insert(), rows)
    return made


_HOLDER = (
    sa.select(members.c.course_id, tokens.c.member_id, members.c.login, members.c.staff)
    .select_from(tokens.outerjoin(members))
    .where(tokens.c.digest == sa.bindparam("digest"))
)


def holder(connection: sa.Connection, token: str) -> Caller | None:
    """None for a compute-only token."""
    row = connection.execute(_HOLDER, {"digest": _digest(token)}).first()
    if row is None:
        message = "This token is unknown or has been revoked. Ask for a new invitation link."
        raise Refusal("UNAUTHENTICATED", "BAD_TOKEN", message)
    return Caller(*row) if row.member_id is not None else None


def listing(connection: sa.Connection) -> Sequence[Row]:
    columns = tokens.c.id, tokens.c.name, tokens.c.created, members.c.staff, courses.c.name.label("course")
    query = sa.select(*columns).select_from(tokens.outerjoin(members).outerjoin(courses))
    return connection.execute(query.order_by(tokens.c.id)).all()


def revoke(connection: sa.Connection, id_or_name: str) -> Row:
    rows = listing(connection)
    found = [row for row in rows if id_or_name in (f"t{row.id}", row.name)]
    if not found:
        message = f"No token has the id or name {id_or_name!r}. `layerlab-server token list` shows them."
        raise Refusal("NOT_FOUND", "NO_SUCH_TOKEN", message)
    if len(found) > 1:
        ids = ", ".join(f"t{row.id}" for row in found)
        raise invalid("AMBIGUOUS_TOKEN", f"{id_or_name!r} names several tokens. Give one of {ids}.")
    connection.execute(tokens.delete().where(tokens.c.id == found[0].id))
    return found[0]
