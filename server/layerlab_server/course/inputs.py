"""Checks that many requests share."""

import re
from collections import Counter
from collections.abc import Iterable, Sized

from google.protobuf.timestamp_pb2 import Timestamp

from layerlab_server.errors import invalid

LAST_SECOND = 32_503_680_000  # the year 3000: the sum of two such times is still a Timestamp
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def quoted(text: str) -> str:
    """A caller's text, cut to fit in a message."""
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
