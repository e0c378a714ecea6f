"""Reads an assignment's TOML file. Whatever is unknown or ambiguous is refused, with the key and what to write."""

import difflib
import math
import os
import re
import textwrap
import tomllib
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from layerlab.errors import Error
from layerlab.harness.conventions import ACTIVATIONS, ALSO, CONVENTIONS, LAYERS
from layerlab.times import moment, zone_named
from layerlab.v1.assignment_pb2 import Task
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.gradebook_pb2 import COUNTING_BEST, FEEDBACK_FULL, Assignment, Counting, Feedback

MAX_BYTES = 1 << 20

_TIME_KEYS = ("due", "cutoff", "full_feedback")
_TOP_KEYS = ("id", "title", *_TIME_KEYS, "timezone", "late_penalty", "max_attempts", "counts", "feedback", "exercise")
_MANUAL_KEYS = ("id", "points", "manual")
_EXERCISE_KEYS = (*_MANUAL_KEYS, "layer", "entry", "conventions", "adapter", "also", "slope", "stack", "weights")
# Other words for our keys, which spelling alone would not lead to.
_MEANT = {"deadline": "due", "attempts": "max_attempts", "question": "exercise", "marks": "points", "score": "points"}

T = TypeVar("T")


def load(path: str | os.PathLike[str]) -> Assignment:
    path = Path(path)
    try:
        return _assignment(_parse(_read(path)), path.parent)
    except ValueError as fault:
        raise Error(f"{path.name}: {fault}", reason="BAD_ASSIGNMENT") from None


def zone(path: str | os.PathLike[str]) -> tzinfo | None:
    """The course's time zone, as far as a file that `load` has accepted shows it."""
    top = _Table(_parse(_read(Path(path))), _TOP_KEYS)
    return top.get("timezone", _zone) or top.get("due", lambda value: moment(value).tzinfo)


def read_stack(value: object) -> list[str]:
    """Sizes and activations, from a list or from text with commas. Raises ValueError."""
    return [item if item.isdecimal() else _choice(item, ACTIVATIONS, "size or activation") for item in _names(value)]


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path} is over the limit of {MAX_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as fault:
        raise ValueError(f"cannot read {path}: {fault.strerror}.") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its brackets are nested too deeply.") from None
    except tomllib.TOMLDecodeError as fault:
        place = re.search(r"at line (\d+)", str(fault))
        line = text.split("\n")[int(place[1]) - 1 if place else -1].strip()[:200]
        raise ValueError(f"this is not TOML: {fault}, in {line!r}. {_syntax_hint(line)}".strip()) from None


def _syntax_hint(line: str) -> str:
    if odd := re.search("[“”‘’＝，【】［］：\u00a0\u3000]", line):
        return f"{odd[0]!r} comes from a word processor or an input method; type the plain character."
    if re.fullmatch(r"\[\s*exercise\s*\]", line, re.IGNORECASE):
        return "Start each exercise with [[exercise]], in double brackets."
    if re.fullmatch(r"[\w-]+\s*=\s*\d+,\d+", line):
        return "Write a decimal with a point, as in 2.5."
    if bare := re.fullmatch(r"([\w-]+)\s*=\s*([^\"'\[{#]+?)\s*(#.*)?", line):
        return f'A key comes once, and words, percentages and dates go in quotes: {bare[1]} = "{bare[2]}".'
    return "" if line.startswith("[") else "Each line is `key = value`, a [[exercise]] heading or a # comment."


class _Table:
    """A TOML table whose keys may be in any letter case, with hyphens or underscores."""

    def __init__(self, entries: object, keys: Collection[str]) -> None:
        self.entries: dict[str, Any] = {}
        for written, value in _mapping(entries).items():
            key = _choice(written, keys, "key")
            if key in self.entries:
                raise ValueError(f"`{key}` is given twice, once as `{written}`.")
            self.entries[key] = value

    def get(self, key: str, read: Callable[[Any], T]) -> T | None:
        return self.need(key, read) if key in self.entries else None

    def need(self, key: str, read: Callable[[Any], T]) -> T:
        if key not in self.entries:
            raise ValueError(f"`{key}` is missing.")
        try:
            return read(self.entries[key])
        except ValueError as fault:
            raise ValueError(f"`{key}`: {fault}") from None


def _assignment(entries: dict[str, Any], folder: Path) -> Assignment:
    top = _Table(entries, _TOP_KEYS)
    assignment = Assignment(
        id=top.need("id", _text),
        title=top.get("title", lambda value: value and _text(value)) or "",
        late_penalty=top.get("late_penalty", _fraction) or 0,
        max_attempts=top.get("max_attempts", _count) or 0,
        counting=top.get("counts", lambda value: Counting.Value(_member(value, Counting.keys()))) or COUNTING_BEST,
        feedback=top.get("feedback", lambda value: Feedback.Value(_member(value, Feedback.keys()))) or FEEDBACK_FULL,
    )
    _set_times(assignment, top)

    exercises = top.entries.get("exercise")
    if not exercises:
        raise ValueError('it has no exercises; start each with [[exercise]], then layer = "linear" and points = 6.')
    for number, exercise in enumerate(exercises if isinstance(exercises, list) else [exercises], 1):
        try:
            task = _task(exercise, folder)
            if any(task.id == earlier.id for earlier in assignment.tasks):
                raise ValueError(f"there is already an exercise {task.id!r}; give one of them an `id` of its own.")
        except ValueError as fault:
            raise ValueError(f"exercise {number}: {fault}") from None
        assignment.tasks.append(task)
    return assignment


def _set_times(assignment: Assignment, top: _Table) -> None:
    default_zone = top.get("timezone", _zone)
    times: dict[str, datetime] = {}
    for key in _TIME_KEYS:
        value = top.entries.get(key)
        if isinstance(value, str) and _squeezed(value) in times:  # cutoff = "due"
            times[key] = times[_squeezed(value)]
        elif value is not None:
            times[key] = top.need(key, lambda value: moment(value, default_zone))
    for key, time in times.items():
        getattr(assignment, f"{key}_time").FromDatetime(time)
    if "due" in times and times.get("cutoff", times["due"]) < times["due"]:
        raise ValueError("`cutoff` comes before `due`; it is the last moment at which late work is taken.")


def _task(entries: object, folder: Path) -> Task:
    keys = (*_EXERCISE_KEYS, *CONVENTIONS)
    for key in _mapping(entries):
        if _spelt(key, _TOP_KEYS) and not _spelt(key, keys):
            raise ValueError(f"`{key}` belongs to the whole assignment; move it above the first [[exercise]].")
    table = _Table(entries, keys)
    points = table.need("points", _amount)
    if table.get("manual", _flag):
        if extra := [key for key in table.entries if key not in _MANUAL_KEYS]:
            raise ValueError(f"a person marks a manual exercise, so it takes an `id` and `points`, not `{extra[0]}`.")
        return Task(id=table.need("id", _text), points=points, manual=True)

    stated = table.get("conventions", lambda value: _Table(value, CONVENTIONS).entries) or {}
    if twice := stated.keys() & table.entries.keys():
        raise ValueError(f"`{min(twice)}` is given twice, once under `conventions`.")
    table.entries.update(stated)
    exercise = Exercise(
        layer=table.need("layer", partial(_choice, valid=LAYERS)),
        entry=table.get("entry", _text) or "",
        conventions={
            key: table.need(key, partial(_choice, valid=values) if values else _text)
            for key, values in CONVENTIONS.items()
            if key in table.entries
        },
        adapter=table.get("adapter", lambda value: _adapter(value, folder)) or "",
        also=table.get("also", lambda value: [_choice(part, ALSO) for part in _names(value)]),
        slope=table.get("slope", _number),
        stack=table.get("stack", read_stack),
        for_marks=True,
    )
    weights = table.get("weights", lambda value: {_name(part): _amount(n) for part, n in _mapping(value).items()})
    return Task(id=table.get("id", _text) or exercise.layer, points=points, exercise=exercise, weights=weights)


def _squeezed(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()


def _spelt(word: str, valid: Collection[str]) -> str | None:
    return next((name for name in valid if _squeezed(name) == _squeezed(word)), None)


def _choice(value: object, valid: Collection[str], kind: str = "value") -> str:
    word = str(value).lower() if isinstance(value, bool) else _text(value)
    if name := _spelt(word, valid):
        return name
    nearest = difflib.get_close_matches(_MEANT.get(word.lower(), word.lower()[:100]), valid, n=1, cutoff=0)[0]
    raise ValueError(f"{word[:100]!r} is not a valid {kind}; the nearest is {nearest!r} (all: {', '.join(valid)}).")


def _member(value: object, enum: list[str]) -> str:
    """The enum's member that a word names: `last` is COUNTING_LAST."""
    members = {name.partition("_")[2].lower(): name for name in enum[1:]}
    return members[_choice(value, members)]


def _mapping(value: object) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r:.100} is not a table of `key = value`.")
    return value


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"it takes some text in quotes, not {value!r:.100}.")
    return str(value).strip()


def _name(value: object) -> str:
    return re.sub(r"[\s-]+", "_", _text(value)).lower()


def _names(value: object) -> list[str]:
    return [_name(item) for item in (value if isinstance(value, list) else _text(value).split(","))]


def _zone(value: object) -> tzinfo:
    return zone_named(_text(value))


def _flag(value: object) -> bool:
    return _choice(value, ("true", "false")) == "true"


def _number(value: object) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"it takes a number such as 6 or 2.5, not {value!r:.100}.")
    return number


def _amount(value: object) -> float:
    if (number := _number(value)) < 0:
        raise ValueError(f"it cannot be negative, and is {value}.")
    return number


def _count(value: object) -> int:
    if not (number := _number(value)).is_integer() or not 1 <= number <= 1_000_000:
        raise ValueError(f"it takes a whole number from 1, not {value}; leave it out for no limit.")
    return int(number)


def _fraction(value: object) -> float:
    percent = re.fullmatch(r"(\d+(?:\.\d+)?)\s*%(?:\s*(?:a|per|/)\s*day)?", str(value).strip(), re.IGNORECASE)
    if percent and float(percent[1]) <= 100:
        return float(percent[1]) / 100
    if re.fullmatch(r"0|0?\.\d+", str(value)):  # a bare 1 or 10 might mean per cent, or points
        return float(str(value))
    raise ValueError(f'it is the share lost for each day late, such as "10%" or 0.1, not {value!r:.100}.')


def _adapter(value: object, folder: Path) -> str:
    """The source itself, or the name of a file beside the assignment."""
    text = _text(value)
    return textwrap.dedent(str(value)) if re.search(r"\badapter\s*[(=]", text) else _read(folder / text)
