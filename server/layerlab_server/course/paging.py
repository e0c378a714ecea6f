"""Lists are read a page at a time, in the order of one column. A page token is that column's last value."""

from collections.abc import Sequence
from typing import Any, Protocol

import sqlalchemy as sa

from layerlab_server.course.inputs import row_id
from layerlab_server.course.tables import Query, Row
from layerlab_server.errors import invalid

PAGE, LARGEST_PAGE = 200, 1000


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
