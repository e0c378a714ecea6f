"""Picks a learner's own lines out of a traceback."""

import linecache
import os
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType, TracebackType

from layerlab.harness.wording import printable
from layerlab.v1.report_pb2 import Frame

SOURCES = "__sources__"  # in the globals of a loaded file: its cells, by the names they were compiled under
MAX_FRAMES = 6

_NOT_THEIRS = (
    f"{Path(__file__).parents[2]}{os.sep}",
    f"{Path(traceback.__file__).parent}{os.sep}",
    "<frozen",
    "<string>",
)


def is_own(frame: FrameType) -> bool:
    """Whether the frame runs a learner's code, rather than ours, Python's or an installed package's."""
    file = frame.f_code.co_filename
    if SOURCES in frame.f_globals:
        return True
    compiled_extension = file.endswith((".pyx", ".pxd", ".c"))
    return not (
        file.startswith(_NOT_THEIRS) or "site-packages" in file or "dist-packages" in file or compiled_extension
    )


def frames(trace: TracebackType | None) -> list[Frame]:
    return frames_at(traceback.walk_tb(trace))


def frames_at(stack: Iterable[tuple[FrameType, int]]) -> list[Frame]:
    """The innermost few of the learner's own, outermost first. A line that recurses is given once."""
    places = {(frame.f_code, line): frame for frame, line in stack if is_own(frame)}
    return [_describe(frame, line or 1) for (_, line), frame in list(places.items())[-MAX_FRAMES:]]


def _describe(frame: FrameType, line: int) -> Frame:
    file, function = frame.f_code.co_filename, frame.f_code.co_name
    if cell := frame.f_globals.get(SOURCES, {}).get(file):
        code = "".join(cell.lines[line - 1 : line])
    else:
        code, file = linecache.getline(file, line), _short_name(file)
    function = "" if function == "<module>" else function
    return Frame(file=printable(file), line=line, function=function, code=printable(code.strip()[:200]))


def _short_name(file: str) -> str:
    """A running notebook keeps each cell under a made-up file name."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    name_of = getattr(getattr(shell, "compile", None), "format_code_name", None)
    cell = name_of(file) if name_of else None
    return " ".join(cell) if cell else Path(file).name
