"""`layerlab check`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import layerlab
from layerlab.cli.terminal import show, watched
from layerlab.harness.conventions import ALSO, CONVENTIONS, LAYERS

_EXAMPLES = {
    "build": 'as "(inputs, outputs)"',
    "forward": 'as "run(x, weight, bias)"',
    "backward": 'as "back(grad_output, cache)"',
    "returns": 'as "grad_weight, grad_bias, grad_input"',
}
_LAYERS = ", ".join(LAYERS)
_EXIT_CODES = {"right": 0, "wrong": 1, "unwritten": 1, "missing": 2, "unchecked": 2}


def _convention_options(function: Callable[..., None]) -> Callable[..., None]:
    for key, values in reversed(CONVENTIONS.items()):
        choices = ", ".join(values) or _EXAMPLES[key]
        function = click.option(f"--{key}", metavar="VALUE", help=f"State a convention: {choices}.")(function)
    return function


@click.command("check")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--layer",
    multiple=True,
    metavar="NAME",
    help=f"A layer to look for, under any name (repeatable): {_LAYERS}.",
)
@click.option("--exec", "program", metavar="PROGRAM", help="Check a program in any language, in place of files.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("--entry", default="", metavar="NAME", help="The class or function to check.")
@click.option(
    "--adapter",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file whose function `adapter` calls the code.",
)
@click.option("--also", multiple=True, metavar="PART", help=f"A part to add (repeatable): {', '.join(ALSO)}.")
@click.option("--slope", type=float, help="A leaky ReLU's slope below zero.  [default: 0.01]")
@click.option("--stack", default="", metavar="LIST", help="A network's sizes and activations, such as 4,5,relu,3.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed draws the same cases.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=10.0,
    show_default=True,
    metavar="SECONDS",
    help="How long the code may run.",
)
@click.option("--address", metavar="ADDRESS", help="HOST:PORT or a link. Default: $LAYERLAB_ADDRESS, or a private one.")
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

    with layerlab.connect(address) as lab:
        report = watched(lambda: lab.check(*code, **given), timeout, as_json=as_json)
    if as_json:
        click.echo(report.json())
    else:
        show(report)
    sys.exit(_EXIT_CODES[report.outcome])
