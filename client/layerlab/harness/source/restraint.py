"""Stops a top-level statement that would train, load data or act on the world, before it does."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from layerlab.harness.source.documents import Cell
from layerlab.harness.source.tracebacks import SOURCES

MAX_LINES = 5_000  # of the learner's own code, in one statement
MAX_CPU_SECONDS = 1.0

_EFFECT = re.compile(
    r"open|input|getpass|exit|_exit|quit|check|submit|connect|sleep|system|popen|Popen|run|check_output|check_call"
    r"|remove|unlink|rmtree|rename|mkdir|makedirs|touch|mount|upload|show|dump|tofile|memmap|genfromtxt|extractall"
    r"|urlopen|urlretrieve|requests|subprocess|shutil|tempfile|datasets|get_ipython|FileHandler|SummaryWriter"
    r"|to_(?:csv|json|excel|pickle|parquet)|(?:save|load(?!s)|read|write|fetch|download|imwrite|imsave)\w*"
    r"|(?:fit|train)(?:_\w+)?"
)
_CALLED = re.compile(r"(?<!def )\b(\w+) *\(|(?<![\w.])(requests|subprocess|shutil|tempfile|datasets)\.")


class Restrained(BaseException):
    """Not an `Exception`, so that the learner's own handlers let it through."""


def _has_effect(code: CodeType, cell: Cell | None) -> bool:
    """The names alone would not do: `self.input = x` calls nothing."""
    suspects = set(filter(_EFFECT.fullmatch, code.co_names))
    if not suspects or not cell:
        return False
    lines = cell.lines
    own = "\n".join(lines[line - 1] for line in {line for _, _, line in code.co_lines()} if line and line <= len(lines))
    return any(not suspects.isdisjoint(names) for names in _CALLED.findall(own))


@contextmanager
def restrained(watch: bool) -> Iterator[None]:
    """Looks at each piece of the learner's code as it is entered. With False, it lifts an outer watch."""
    lines, deadline = 0, None

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal lines, deadline
        lines += 1
        if lines == 100:  # The clock starts late, so that the first imports do not count.
            deadline = time.thread_time() + MAX_CPU_SECONDS
        if lines > MAX_LINES or (deadline and time.thread_time() > deadline):
            raise Restrained
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        if SOURCES not in frame.f_globals:
            return None
        if _has_effect(frame.f_code, frame.f_globals[SOURCES].get(frame.f_code.co_filename)):
            raise Restrained
        return on_line

    outer = sys.gettrace()
    if not watch and getattr(outer, "__code__", None) is not on_call.__code__:
        yield
        return
    sys.settrace(on_call if watch else None)
    try:
        yield
    finally:
        sys.settrace(outer)
