"""Stops a top-level assignment that would train, load data or act on the world, before it does."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType
from typing import Any

from layerlab.harness.source.tracebacks import SOURCES

MAX_LINES = 5_000  # of the learner's own code, in one statement
MAX_CPU_SECONDS = 1.0

_EFFECT = re.compile(
    r"(?:open|input|getpass|exit|_exit|quit|check|submit|connect|sleep|system|popen|Popen|run|check_output|check_call"
    r"|remove|unlink|rmtree|rename|mkdir|makedirs|touch|copyfile|mount|upload|show|dump|tofile|memmap|genfromtxt"
    r"|extractall|urlopen|urlretrieve|requests|subprocess|shutil|tempfile|datasets|get_ipython|FileHandler"
    r"|to_(?:csv|json|excel|pickle|parquet)|(?:save|load|read|write|fetch|download)\w*|(?:fit|train)(?:_[a-z]\w*)?)"
)
_HARMLESS = re.compile(r"loads|ready|train_(?:mode|flag|size)|fit_intercept")


class Restrained(BaseException):
    """Not an `Exception`, so that the learner's own handlers let it through."""


def _has_effect(names: tuple[str, ...]) -> bool:
    return any(_EFFECT.fullmatch(name) and not _HARMLESS.fullmatch(name) for name in names)


@contextmanager
def restrained(code: CodeType | None) -> Iterator[None]:
    """Watches `code`, and each function of the learner's as it is entered. With None, it lifts an outer watch."""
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
        entered = frame.f_code
        if (entered is code or entered.co_flags & CO_OPTIMIZED) and _has_effect(entered.co_names):
            raise Restrained
        return on_line

    outer = sys.gettrace()
    if code is None and getattr(outer, "__code__", None) is not on_call.__code__:
        yield
        return
    sys.settrace(on_call if code else None)
    try:
        yield
    finally:
        sys.settrace(outer)
