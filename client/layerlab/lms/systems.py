"""The outside systems, and how to tell whose a file is."""

import math
from collections.abc import Callable, Collection
from pathlib import Path

from layerlab.errors import Error
from layerlab.lms import blackboard, canvas, moodle, plain
from layerlab.lms.sheet import Sheet
from layerlab.lms.table import read_table
from layerlab.lms.text import key
from layerlab.lms.upload import Upload
from layerlab.v1.gradebook_pb2 import Assignment

# The most particular first.
LAYOUTS: dict[str, Callable[[str], Upload | None]] = {
    "moodle": moodle.upload,
    "blackboard": blackboard.upload,
    "canvas": canvas.upload,
    "plain": plain.upload,
}


def read_sheet(path: Path, assignment: Assignment, column: str | None = None, scale: bool = False) -> Sheet:
    """A Canvas gradebook or a Moodle worksheet, checked against the assignment."""

    def is_header(headings: Collection[str]) -> bool:
        return canvas.is_sheet(headings) or moodle.is_sheet(headings) or (bool(column and key(column) in headings))

    table = read_table(
        path,
        is_header,
        "Student, ID and Section (Canvas) or Identifier and Grade (Moodle). "
        "For a Moodle worksheet in another language, name its column of grades with --column",
    )
    if canvas.is_sheet({key(cell) for cell in table.header.cells}):
        sheet = canvas.sheet(table, assignment, column)
    else:
        sheet = moodle.sheet(table, column)
    points = sum(task.points for task in assignment.tasks)
    if not math.isclose(sheet.maximum, points, abs_tol=0.005) and not (scale and sheet.maximum > 0 < points):
        raise Error(
            f"{table.header[sheet.column]!r} in {path} is out of {sheet.maximum:g}, but the assignment is out of "
            f"{points:g}. Make them agree{', or pass --scale to scale the scores' if sheet.maximum > 0 else ''}.",
            reason="DIFFERENT_MAXIMUM",
        )
    return sheet
