"""The course's lists, as columns of text for a terminal."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence

from layerlab.course.scorecard import Scorecard
from layerlab.course.words import score_of, status_of
from layerlab.feedback.language import harmless
from layerlab.times import shown
from layerlab.v1.assignment_pb2 import Mark
from layerlab.v1.course_pb2 import Change
from layerlab.v1.gradebook_pb2 import ROLE_STAFF, Assignment, Event, Grade, Member, Result


def assignments(items: Iterable[Assignment]) -> str:
    return _table(
        ("id", "title", "points", "due"),
        (
            (
                one.id,
                one.title,
                f"{sum(task.points for task in one.tasks):g}",
                shown(one.due_time) if one.HasField("due_time") else "",
            )
            for one in items
        ),
    )


def members(items: Iterable[Member]) -> str:
    rows = ((one.id, one.name, one.email, "staff" if one.role == ROLE_STAFF else "student") for one in items)
    return _table(("id", "name", "email", "role"), rows)


def attempts(cards: Iterable[Scorecard]) -> str:
    rows = (
        (one.student, str(one.number), shown(one.create_time), *_result(one.result))
        for one in (card.submission for card in cards)
        if one
    )
    return _table(("student", "attempt", "received", *_RESULT), rows)


def grades(items: Iterable[Grade]) -> str:
    rows = ((one.student.id, one.student.name, str(one.submissions), *_result(one.result)) for one in items)
    return _table(("student", "name", "attempts", *_RESULT), rows)


def changes(items: Iterable[Change]) -> str:
    rows = (
        (one.student, str(one.number), one.after.task or one.before.task, _mark(one.before), _mark(one.after))
        for one in items
    )
    return _table(("student", "attempt", "exercise", "before", "after"), rows, "No score changed.")


def history(items: Iterable[Event]) -> str:
    rows = ((shown(one.time), one.actor, one.action, one.assignment_id, one.student, one.detail) for one in items)
    return _table(("time", "by", "action", "assignment", "student", "detail"), rows)


_RESULT = ("status", "score", "notes")


def _result(result: Result) -> tuple[str, str, str]:
    if result.HasField("score"):
        score = f"{round(result.score, 2):g} / {result.max_score:g}"
    else:
        score = f"{round(result.subtotal, 2):g} so far" if any(mark.HasField("score") for mark in result.marks) else ""
    late = [f"late, -{100 * result.penalty:g}%"] if result.penalty else ["late"] * result.HasField("late_by")
    flags = [*result.flags, *(f"{mark.task} {flag}" for mark in result.marks for flag in mark.flags)]
    return status_of(result), score, "; ".join(late + flags)


def _mark(mark: Mark) -> str:
    return score_of(mark) if mark.task else "-"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], when_empty: str = "None yet.") -> str:
    lines = [[for_terminal(" ".join(cell.split())) for cell in row] for row in (headings, *rows)]
    if len(lines) == 1:
        return when_empty
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)).rstrip()
        for line in lines
    )


def for_terminal(line: str) -> str:
    """Unable to steer the terminal, and in the characters that it has."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return harmless(line).encode(encoding, "backslashreplace").decode(encoding)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
