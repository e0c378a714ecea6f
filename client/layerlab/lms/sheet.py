"""An LMS's own sheet of grades, filled in."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from layerlab.lms.people import Directory, Person
from layerlab.lms.table import Row, Table
from layerlab.lms.text import key


@dataclass(frozen=True, slots=True)
class Line:
    """One student's row."""

    row: Row
    person: Person
    group: str = ""
    protected: str = ""  # why the cell is not ours to write, such as "excused"
    late: timedelta | bool = False


@dataclass
class Sheet:
    system: str
    table: Table
    column: int
    maximum: float
    lines: list[Line]
    separator: str = ","
    decimal_point: str = "."
    _groups: dict[str, list[Line]] = field(init=False, default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self._directory = Directory([line.person for line in self.lines])
        for line in self.lines:
            if key(line.group):
                self._groups[key(line.group)].append(line)

    def is_group(self, student: Person) -> bool:
        """A group's work has the group's name, and a number that may also be some student's."""
        return key(student.name) in self._groups

    def lines_of(self, student: Person) -> list[Line]:
        if self.is_group(student):
            return self._groups[key(student.name)]
        place = self._directory.find(student)
        return [] if place is None else [self.lines[place]]

    def fill(
        self, totals: Iterable[tuple[Person, float | str]], max_score: float
    ) -> tuple[bytes, dict[str, list[str]]]:
        """Takes each student's final score, or why there is none. Gives the file, and lists for the instructor."""
        claims: dict[int, list[tuple[Person, float | str]]] = defaultdict(list)
        strangers, absent, replaced, left = [], [], [], []
        for student, total in totals:
            lines = self.lines_of(student)
            for line in lines:
                claims[line.row.line].append((student, total))
            if not lines:
                strangers.append(str(student))
        for line in self.lines:
            found = claims[line.row.line]
            if not found:
                absent.append(str(line.person))
            elif len(found) > 1:
                left.append(f"{line.person}: matches {' and '.join(student.id for student, _ in found)}")
            elif isinstance(total := line.protected or found[0][1], str):
                left.append(f"{line.person}: {total}")
            else:
                old = self.table.needed(line.row, self.column)
                new = f"{total * self.maximum / max_score if max_score else 0:.2f}"
                line.row.cells[self.column] = new.replace(".", self.decimal_point)
                if key(old) and not _same_number(old, new):
                    replaced.append(f"{line.person}: was {old}, now {line.row[self.column]}")
        lists = {
            f"Marks replaced in the {self.system} sheet": replaced,
            f"Left alone in the {self.system} sheet": left,
            f"In the {self.system} sheet, but no work was found": absent,
            f"Not found in the {self.system} sheet": strangers,
        }
        return self._bytes(), {heading: names for heading, names in lists.items() if names}

    def _bytes(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.separator)
        writer.writerows(row.cells for row in (self.table.header, *self.table.rows))
        return text.getvalue().encode("utf-8-sig" if self.table.has_bom else "utf-8", "surrogateescape")


def _same_number(old: str, new: str) -> bool:
    try:
        return math.isclose(float(old.replace(",", ".")), float(new))
    except ValueError:
        return False
