"""What the verbs that run a learner's code share: a watch for endless loops, and the printing of feedback."""

import faulthandler
import os
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from traceback import walk_stack
from types import FrameType
from typing import Protocol, TextIO, TypeVar

import click

from layerlab.futures import settle

T = TypeVar("T")

_TICK_SECONDS = 0.1
_GRACE_SECONDS = 20
_MAX_WIDTH = 100


class Feedback(Protocol):
    def text(self, *, colour: bool, encoding: str | None, width: int | None) -> str: ...


def show(feedback: Feedback, output: TextIO | None = None) -> None:
    output = output or sys.stdout
    width = min(shutil.get_terminal_size().columns, _MAX_WIDTH) if output.isatty() else None
    colour = output.isatty() and not os.environ.get("NO_COLOR")
    click.echo(feedback.text(colour=colour, encoding=output.encoding, width=width), output)


def watched(run: Callable[[], T], limit: float, *, as_json: bool = False) -> T:
    """Calls `run` in a thread. Once that has spent `limit` seconds in a learner's code, says where and exits with 1."""
    from layerlab.feedback import Report
    from layerlab.harness.source import frames_at, is_own
    from layerlab.harness.wording import error, say
    from layerlab.v1 import report_pb2 as pb

    output = sys.stdout  # the harness swaps it for as long as the learner's code runs
    result: Future[T] = Future()
    thread = threading.Thread(target=settle, args=(result, run), daemon=True)
    spent = 0.0
    stack: list[tuple[FrameType, int]] = []
    try:
        while spent < limit:
            # One long call into C, such as 9**9**9, stops this thread too. Then Python's own timer ends the process.
            faulthandler.dump_traceback_later(limit + _GRACE_SECONDS, file=2, exit=True)
            if thread.ident is None:
                thread.start()
            thread.join(_TICK_SECONDS)
            if result.done():
                return result.result()
            innermost = sys._current_frames().get(thread.ident or 0)
            stack = list(walk_stack(innermost)) if innermost else []
            importing = any("importlib" in frame.f_code.co_filename for frame, _ in stack)  # PyTorch takes its time
            if not importing and any(is_own(frame) for frame, _ in stack):
                spent += _TICK_SECONDS
    finally:
        faulthandler.cancel_dump_traceback_later()
    finding = error(
        say("The code was still running after {seconds} seconds, so the check was stopped.", seconds=f"{limit:g}"),
        say("Look for a loop that never ends, or a call that waits. This is where it was:"),
        frames=frames_at(reversed(stack)),
    )
    report = Report(pb.Report(outcome=pb.OUTCOME_WRONG, findings=[finding]))
    if as_json:
        click.echo(report.json(), output)
    else:
        show(report, output)
    os._exit(1)  # nothing else ends a thread
