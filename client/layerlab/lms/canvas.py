"""Canvas: the "Download Submissions" zip and the gradebook's export."""

import re
from collections.abc import Collection
from functools import partial

from layerlab.lms.people import Person
from layerlab.lms.sheet import Line, Sheet
from layerlab.lms.table import Table
from layerlab.lms.text import key, some
from layerlab.lms.upload import Upload
from layerlab.v1.gradebook_pb2 import Assignment

_NAMED = r"(?P<name>\w*?)(?P<late>_LATE|_late)?_(?P<id>{0})_(?:(?P<order>{0})_|(?=(?:text|link)\.html$))(?P<path>.+)"
_PATHS = [
    re.compile(r"(?P<name>)(?P<late>LATE_)?(?P<id>anon_[A-Za-z0-9]{5})_(?P<order>\d+)_(?P<path>.+)"),
    # A group may be called `team_1`, so longer numbers are tried first.
    re.compile(_NAMED.format(r"\d{3,}")),
    re.compile(_NAMED.format(r"\d+")),
]
_ASSIGNMENT = re.compile(r"(.*?)\s*[(（](\d+)[)）]")
_PROTECTED = {"ex": "excused", "excused": "excused", "na": "not assigned"}


def upload(path: str) -> Upload | None:
    found = next(filter(None, (pattern.fullmatch(path) for pattern in _PATHS)), None)
    if not found:
        return None
    return Upload(found["id"], found["path"], found["name"], int(found["order"] or 0), bool(found["late"]))


def is_sheet(headings: Collection[str]) -> bool:
    return "id" in headings and "section" in headings and ("student" in headings or "lastname" in headings)


def sheet(table: Table, assignment: Assignment, heading: str | None) -> Sheet:
    column = _column(table, assignment, heading)
    id_column, names = table.column("id"), table.columns(["student", "last name", "first name"])
    other_ids = table.columns(["sis user id", "sis login id", "integration id"])
    points = next((row for row in table.rows if key(row[names[0]]) == "pointspossible"), None)
    if points is None:
        raise table.error(table.header, "there is no “Points Possible” row below it. Export the gradebook again.")
    lines = []
    for row in table.rows:
        if table.needed(row, id_column) and row is not points:
            text = partial(table.text, row)
            person = Person(row[id_column], ", ".join(filter(None, map(text, names))), "", tuple(map(text, other_ids)))
            lines.append(Line(row, person, protected=_PROTECTED.get(key(row[column]), "")))
    separator = ";" if table.separator == ";" else ","
    decimal_point = "," if re.search(r",\d\d?$", points[column]) else "."
    return Sheet("Canvas", table, column, table.number(points, column), lines, separator, decimal_point)


def _column(table: Table, assignment: Assignment, heading: str | None) -> int:
    """The column that is asked for, else the one with the assignment's title or id, else the one that starts so."""
    matches = {column: _ASSIGNMENT.fullmatch(table.header[column]) for column in range(len(table.header.cells))}
    titles = {column: match for column, match in matches.items() if match}
    wanted = {key(heading)} if heading else {key(assignment.title), key(assignment.id)} - {""}
    found = [column for column, match in titles.items() if wanted & {key(match[0]), key(match[1]), match[2]}]
    found = found or [column for column, match in titles.items() if wanted & _beginnings(match[1])]
    if len(found) != 1:
        choices = some((repr(table.header[column]) for column in found or titles), 30) or "none"
        raise table.error(
            table.header,
            f"{'several columns fit' if found else 'no column fits'} {heading or assignment.id!r}. "
            f"Name one with --column. The assignments there: {choices}.",
        )
    return found[0]


def _beginnings(title: str) -> set[str]:
    words = re.split(r"[\s:_]+", title)
    return {key("".join(words[:count])) for count in range(1, len(words))}


def name_before_renaming(path: str) -> str:
    """Canvas adds `-1` to a name that the student has used before, even for another assignment."""
    return re.sub(r"-(\d{1,2}|[0-9a-f-]{36})(?=\.\w+$)", "", path)
