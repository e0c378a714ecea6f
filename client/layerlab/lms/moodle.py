"""Moodle: the "Download all submissions" zip and the offline grading worksheet."""

import re
from collections.abc import Collection
from datetime import timedelta
from functools import partial

from layerlab.lms.people import Person
from layerlab.lms.sheet import Line, Sheet
from layerlab.lms.table import Table
from layerlab.lms.text import key
from layerlab.lms.upload import Upload

_PATH = re.compile(r"(?P<name>[^/]*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<path>.+)")
_SECONDS = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}


def upload(path: str) -> Upload | None:
    found = _PATH.fullmatch(path)
    return Upload(found["id"], found["path"], found["name"]) if found else None


def is_sheet(headings: Collection[str]) -> bool:
    return "identifier" in headings and "grade" in headings


def sheet(table: Table, heading: str | None) -> Sheet:
    """In another language the columns are found by their places: the identifier first, the maximum after `heading`."""
    column = table.column(heading or "grade")
    if column is None:
        raise table.error(table.header, f"no column is headed {heading!r}.")
    identifier = table.column("identifier") or 0
    maximum = table.column("maximum grade")
    if maximum is None and not table.columns(["identifier"]):
        maximum = column + 1
    if maximum is None or maximum == len(table.header.cells):
        raise table.error(table.header, "there is no “Maximum grade” column. Only grades in points can be filled in.")
    name, email, group = table.column("full name"), table.column("email address"), table.column("group")
    status, unlocked = table.column("status"), table.column("grade can be changed")
    other_ids = table.columns(["id number", "username"])
    lines = []
    for row in table.rows:
        participant = re.fullmatch(r"\D*(\d+)\W*", row[identifier])
        if not participant:
            raise table.error(row, f"{row[identifier]!r} is not an identifier such as 'Participant 771204'.")
        text = partial(table.text, row)
        person = Person(participant[1], text(name), text(email), tuple(map(text, other_ids)))
        protected = "locked in Moodle" if key(row[unlocked]) == "no" else ""
        lines.append(Line(row, person, table.needed(row, group), protected, _lateness(row[status])))
    maxima = {table.number(row, maximum) for row in table.rows}
    if len(maxima) != 1:
        raise table.error(table.header, f"its rows must share one maximum grade, but they give {len(maxima)}.")
    return Sheet("Moodle", table, column, maxima.pop(), lines)


def _lateness(status: str) -> timedelta | bool:
    """From a status such as "Submitted for grading - 1 day 2 hours late"."""
    late = next((part for part in status.lower().split(" - ") if re.search(r"\blate\b", part)), None)
    if late is None:
        return False
    spans = re.findall(rf"(\d{{1,4}}) ({'|'.join(_SECONDS)})", late)
    return timedelta(seconds=sum(int(count) * _SECONDS[unit] for count, unit in spans)) or True
