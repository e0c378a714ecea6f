"""Checks that many requests share, and paging."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Sized
from typing import Any, Protocol

import sqlalchemy as sa
from google.protobuf.timestamp_pb2 import Timestamp

from layerlab_server.course.tables import Query, Row
from layerlab_server.errors import Refusal

PAGE, LARGEST_PAGE = 200, 1000
LAST_SECOND = 32_503_680_000  # the year 3000: the sum of two such times is still a Timestamp
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def invalid(reason: str, message: str) -> Refusal:
    return Refusal("INVALID_ARGUMENT", reason, message)


def quoted(text: str) -> str:
    """A caller's text, fit for a message of any length of it."""
    return repr(text if len(text) <= 80 else text[:80] + "…")


def text(what: str, value: str, longest: int, *, needed: bool = False) -> str:
    if needed and not value.strip():
        raise invalid("BAD_TEXT", f"{what} must not be empty.")
    if len(value) > longest:
        raise invalid("BAD_TEXT", f"{what} can have {longest:,} characters, and {quoted(value)} has {len(value):,}.")
    if CONTROL.search(value):
        raise invalid("BAD_TEXT", f"{what} cannot hold a control character, as {quoted(value)} does.")
    return value


def reason(value: str) -> str:
    text("A reason", re.sub(r"[\t\r\n]", " ", value), 2000)
    return value.strip()


def request_id(value: str) -> str | None:
    return text("A request id", value, 64) or None


def at_most(what: str, items: Sized, limit: int) -> None:
    if len(items) > limit:
        raise invalid("TOO_MANY", f"At most {limit:,} {what} can go together, and {len(items):,} arrived.")


def distinct(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise invalid("DUPLICATE", f"{what} {quoted(name)} is given {count} times. Give each once.")


def seconds(what: str, time: Timestamp) -> float:
    if not (0 <= time.seconds < LAST_SECOND and 0 <= time.nanos < 10**9):
        raise invalid("BAD_TIME", f"{what} must lie between the years 1970 and 3000.")
    return time.seconds + time.nanos / 1e9


def row_id(value: str) -> int:
    """The number in an id that we gave out, or 0, which no row has."""
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else 0


class Paged(Protocol):
    page_size: int
    page_token: str


def page(connection: sa.Connection, query: Query, key: sa.Column[Any], request: Paged) -> tuple[Sequence[Row], str]:
    """The rows after the request's token, by `key`, and the next token."""
    size = min(request.page_size or PAGE, LARGEST_PAGE)
    if request.page_token:
        after = row_id(request.page_token) if isinstance(key.type, sa.Integer) else request.page_token
        if not after:
            raise invalid("BAD_PAGE_TOKEN", "A page token must be the `next_page_token` of the last reply.")
        query = query.where(key > after)
    rows = connection.execute(query.order_by(key).limit(size + 1)).all()
    return rows[:size], str(getattr(rows[size - 1], key.name)) if len(rows) > size else ""
