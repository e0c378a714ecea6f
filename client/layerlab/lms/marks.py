"""Marks given by a person: a row for each student, and a column for each exercise."""

import re
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path

from layerlab.lms.people import Directory, Person
from layerlab.lms.roster import names_students, people_in
from layerlab.lms.table import Row, Table, read_table
from layerlab.lms.text import key
from layerlab.v1.assignment_pb2 import Task
from layerlab.v1.gradebook_pb2 import Score

_SCORES = ("mark", "marks", "score", "points", "grade", "分数", "成绩")
_REASONS = ("reason", "comment", "comments", "评语")
# What grades.csv has where there is no mark, so that a copy of it can be filled in.
_NO_MARK = {"", "awaitingmarks"}
_BRACKET = re.compile(r"(?<=\S)\s*[(\[（]")
_POINTS = re.compile(_BRACKET.pattern + r"\s*\d")


def read_marks(path: Path, tasks: Sequence[Task], students: Sequence[Person]) -> list[Score]:
    """Every task must have its id. An empty cell gives a Score without a score, which withdraws an earlier one."""
    table = read_table(path, names_students, "a `student` column and a column for each exercise")
    columns = _columns(table, tasks)
    reason, manual = table.column(*_REASONS), {task.id for task in tasks if task.manual}
    directory = Directory(students)
    lines: dict[int, int] = {}
    scores = []
    for row, person in people_in(table):
        marks = {task: _mark(table, row, column, most) for task, column, most in columns}
        place = directory.find(person)
        if place is None:
            if all(mark is None for mark in marks.values()):
                continue
            raise table.error(row, f"{str(person)!r} is not one student here. Use their id in grades.csv, or a roster.")
        if lines.setdefault(place, row.line) != row.line:
            raise table.error(row, f"{str(person)!r} is on line {lines[place]} too. Keep one row for each student.")
        for task, mark in marks.items():
            why = table.text(row, reason) or ("" if task in manual else "No reason was given.")
            scores.append(Score(student=students[place].id, task=task, score=mark, reason=why))
    return scores


def _columns(table: Table, tasks: Sequence[Task]) -> list[tuple[str, int, float]]:
    """The task (empty for the total), column and maximum of each column of marks."""
    manual = [task for task in tasks if task.manual]
    automatic = [task.id for task in tasks if not task.manual]
    known = {task.id: (task.id, task.points) for task in manual}
    known |= {f"{task.id} override": (task.id, task.points) for task in tasks if not task.manual}
    known["total override"] = "", sum(task.points for task in tasks)
    wanted = ", ".join(known)
    places: dict[str, int] = {}
    for place in range(len(table.header.cells)):
        heading = table.header[place]
        match _meant(heading, [*known, *automatic]):
            case [name] if name not in known:
                pass  # grades.csv has a column for `1(a)`, which is not marks for `1`
            case [name] if name in places:
                raise table.error(table.header, f"2 columns are headed {name!r}. Keep one of them.")
            case [name]:
                places[name] = place
            case []:
                table.header.cells[place] = heading = _BRACKET.split(heading)[0]  # as in "reason (optional)"
                if re.search("over+id", key(heading)):
                    raise table.error(
                        table.header, f"{heading!r} overrides nothing. The headings of marks are: {wanted}."
                    )
            case several:
                raise table.error(table.header, f"{heading!r} could be {' or '.join(several)}. Head it with one.")
    # In a copy of grades.csv, which has `max_score`, the `score` is the total.
    column = None if places or table.columns(["max_score"]) else table.column(*_SCORES)
    if len(manual) == 1 and column is not None:
        places[manual[0].id] = column
    if not places:
        raise table.error(table.header, f"no column holds marks. Head one with any of: {wanted}.")
    return [(task, places[name], most) for name, (task, most) in known.items() if name in places]


def _meant(heading: str, names: Collection[str]) -> list[str]:
    """The names that fit best. "essay (4 points)" is `essay`, but "1(a)" and "1.1" may be names beside `1` and `11`."""
    cuts = [bracket.start() for bracket in islice(_BRACKET.finditer(heading), 4)]
    for end in [len(heading), *reversed(cuts)]:
        has_points = _POINTS.search(heading[:end])  # "q1 (2)" is never `q12`
        possible = [name for name in names if not has_points or _POINTS.search(name)]
        for spelling in (str, str.casefold, key):
            if found := [name for name in possible if spelling(name) == spelling(heading[:end]) != ""]:
                return found
    return []


def _mark(table: Table, row: Row, column: int, most: float) -> float | None:
    if key(row[column]) in _NO_MARK:
        return None
    mark = table.number(row, column)
    if not 0 <= mark <= most:
        raise table.error(row, f"{table.header[column]!r} takes a mark from 0 to {most:g}, not {row[column]}.")
    return mark
