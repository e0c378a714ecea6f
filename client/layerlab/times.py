"""Moments as people type them. One that could mean two things is refused, since a grade may hang on it."""

import difflib
import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from google.protobuf.timestamp_pb2 import Timestamp

_EXAMPLE = '"2027-02-12 23:59 -05:00" or "2027-02-12 23:59 America/New_York"'
_MOMENT = re.compile(
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:T|,?\s+)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?\s*(?:(?P<half>[ap])m\b)?\s*(?P<zone>.*)",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d\d?):?([0-5]\d)?", re.IGNORECASE)


def moment(value: object, zone: tzinfo | None = None) -> datetime:
    """`value` is text or a datetime, and `zone` serves when it names none. Raises ValueError."""
    text = str(value).strip()
    if not (found := _MOMENT.fullmatch(text)):
        raise ValueError(f"{text[:100]!r} is not a year, month, day and time of day; write it as {_EXAMPLE}.")
    zone = zone_named(found["zone"]) if found["zone"] else zone
    if zone is None:
        raise ValueError(f"{text!r} has no time zone; write it as {_EXAMPLE}.")

    year, month, day, hour, minute = map(int, found.group("year", "month", "day", "hour", "minute"))
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
    try:
        time = datetime(year, month, day, hour, minute, int(found["second"] or 0), tzinfo=zone)
        time.astimezone(UTC)  # the year may overflow
    except (ValueError, OverflowError) as fault:
        raise ValueError(f"{text!r} does not exist: {fault}.") from None
    if time.utcoffset() != time.replace(fold=1).utcoffset():
        raise ValueError(f"the clocks change at {text!r}; give its offset, such as -05:00, in place of the zone.")
    return time


def zone_named(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) <= 14:
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(ahead if offset[1] == "+" else -ahead)
    # Abbreviations are left out: CST is Chicago or Shanghai, and people write EST in summer too.
    known = {key.lower(): key for key in available_timezones() if "/" in key}
    wanted = name[:100].lower().replace(" ", "_")
    if wanted in known:
        return ZoneInfo(known[wanted])
    close = difflib.get_close_matches(wanted, known, n=1)
    example = known[close[0]] if close else "America/New_York"
    raise ValueError(f"{name[:100]!r} is not a time zone; give an offset such as -05:00 or a name such as {example}.")


def shown(time: Timestamp) -> str:
    """In the reader's own zone, and in a form that `moment` takes back."""
    return time.ToDatetime(UTC).astimezone().strftime("%Y-%m-%d %H:%M %z")
