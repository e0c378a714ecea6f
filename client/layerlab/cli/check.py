"""`layerlab check`."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from traceback import walk_stack
from typing import TYPE_CHECKING, Any

import click

import layerlab
from layerlab.harness.conventions import CONVENTIONS, LAYERS

if TYPE_CHECKING:
    from layerlab.feedback import Report

_EXIT_CODES = {"right": 0, "wrong": 1, "unwritten": 1, "missing": 2, "unchecked": 2}
_TICK_SECONDS = 0.1
_MAX_WIDTH = 100


def _convention_options(function: Callable[..., None]) -> Callable[..., None]:
    for key, values in reversed(CONVENTIONS.items()):
        choices = ", ".join(values) or "as in docs/check.md"
        function = click.option(f"--{key}", metavar="VALUE", help=f"State a convention: {choices}.")(function)
    return function


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--layer", multiple=True, metavar="NAME", help=f"Look for this layer, under any name: {', '.join(LAYERS)}."
)
@click.option("--exec", "program", metavar="PROGRAM", help="Check a program in any language, in place of files.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--entry", default="", metavar="NAME", help="The class or function to check.")
@click.option(
    "--adapter", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A file that defines one."
)
@click.option("--also", multiple=True, metavar="PART", help="Add a part: vector, xavier or param_count.")
@click.option("--slope", type=float, help="A leaky ReLU's slope below zero.  [default: 0.01]")
@click.option("--stack", default="", metavar="LIST", help="A network's sizes and activations, such as 4,5,relu,3.")
@click.option("--seed", type=int, default=0, help="The same seed draws the same cases.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="How long the code may run.",
)
@click.option("--address", metavar="HOST:PORT", help="The server. Default: $LAYERLAB_ADDRESS, or a private one.")
@_convention_options
def command(
    files: tuple[Path, ...], program: str | None, as_json: bool, timeout: float, address: str | None, **options: Any
) -> None:
    """Check the layers in scripts and notebooks, and name their mistakes.

    Exits with 0 if all are right, 1 if one is wrong or unwritten, and 2 if they could not be checked.
    """
    from layerlab.harness.program import Program

    if bool(files) == bool(program):
        raise click.UsageError("Give either the files to check, or --exec PROGRAM.")
    if program and not (options["layer"] or options["stack"]):
        raise click.UsageError("--exec needs --layer NAME.")
    code = [Program(program, timeout=timeout)] if program else files
    given = {key: value for key, value in options.items() if value is not None}

    output = sys.stdout  # the harness swaps it for as long as the learner's code runs
    with layerlab.connect(address) as lab:
        report, stuck = _watched(lambda: lab.check(*code, **given), timeout)
    if as_json:
        text = report.json()
    else:
        width = min(shutil.get_terminal_size().columns, _MAX_WIDTH) if output.isatty() else None
        text = report.text(colour=not os.environ.get("NO_COLOR"), encoding=output.encoding, width=width)
    click.echo(text, output)
    if stuck:
        os._exit(_EXIT_CODES[report.outcome])  # nothing else ends a thread
    sys.exit(_EXIT_CODES[report.outcome])


def _watched(check: "Callable[[], Report]", limit: float) -> "tuple[Report, bool]":
    """Runs the check in a thread, and gives up on it once it has spent `limit` seconds in the learner's code."""
    from layerlab.feedback import Report
    from layerlab.harness.source import frames_at, is_own
    from layerlab.harness.wording import error, say
    from layerlab.v1 import report_pb2 as pb

    result: Future[Report] = Future()

    def work() -> None:
        try:
            result.set_result(check())
        except BaseException as failure:
            result.set_exception(failure)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    spent, stack = 0.0, []
    while spent < limit:
        thread.join(_TICK_SECONDS)
        if result.done():
            return result.result(), False
        innermost = sys._current_frames().get(thread.ident or 0)
        stack = list(walk_stack(innermost)) if innermost else []
        importing = any("importlib" in frame.f_code.co_filename for frame, _ in stack)  # PyTorch takes its time
        if not importing and any(is_own(frame) for frame, _ in stack):
            spent += _TICK_SECONDS
    finding = error(
        say("The code was still running after {seconds} seconds, so the check was stopped.", seconds=f"{limit:g}"),
        say("Look for a loop that never ends, or a call that waits. This is where it was:"),
        frames=frames_at(reversed(stack)),
    )
    return Report(pb.Report(outcome=pb.OUTCOME_WRONG, findings=[finding])), True
