"""`layerlab new`."""

import re
import sys
from pathlib import Path

import click

import layerlab
from layerlab.assignment import read_stack
from layerlab.cli.terminal import show
from layerlab.errors import Error
from layerlab.harness.conventions import LAYERS
from layerlab.harness.segments import segments
from layerlab.starter.draft import Draft, assignment_toml
from layerlab.starter.notebook import starter_notebook
from layerlab.v1.check_pb2 import Exercise

_USUAL = ("linear", "sigmoid", "relu", "gelu")


@click.command("new")
@click.argument("name", metavar="ID", type=click.Path(path_type=Path))
@click.option("--from", "source", type=click.Path(exists=True, path_type=Path), help="Your own solution.")
@click.option(
    "--layer",
    "layers",
    multiple=True,
    type=click.Choice(LAYERS[:-1], case_sensitive=False),
    metavar="NAME",
    help=f"An exercise, in place of the usual or found ones. Repeat it for more: {', '.join(LAYERS[:-1])}.",
)
@click.option(
    "--stack", type=read_stack, metavar="LIST", help="Add a network of these sizes and activations: 4,5,relu,3."
)
def command(name: Path, source: Path | None, layers: tuple[str, ...], stack: list[str] | None) -> None:
    """Write ID.toml, a commented assignment file, and ID.ipynb, a starter notebook.

    With --from, the exercises and their conventions are those of your solution, which must earn full marks.
    """
    assignment_id = name.name.removesuffix(".toml")
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", assignment_id):
        raise click.UsageError(f"An id has up to 64 letters, digits, '.', '_' or '-', unlike {assignment_id!r}.")
    paths = [name.with_name(assignment_id + suffix) for suffix in (".toml", ".ipynb")]
    for path in filter(Path.exists, paths):
        raise Error(f"{path} is there already. Move it, or choose another id.", reason="FILE_EXISTS")

    if stack:
        try:
            segments(stack)
        except ValueError as problem:
            raise click.BadParameter(str(problem), param_hint="--stack") from None
    networks = [Exercise(layer="network", stack=stack)] if stack else []
    if source:
        drafts = _from_solution(source, layers, networks)
    else:
        drafts = [Draft(exercise) for exercise in _exercises(layers or _USUAL) + networks]

    try:
        name.parent.mkdir(parents=True, exist_ok=True)
        for path, write in zip(paths, (assignment_toml, starter_notebook), strict=True):
            path.write_text(write(assignment_id, drafts), encoding="utf-8")
    except OSError as fault:
        raise Error(f"Cannot write {fault.filename}: {fault.strerror}.", reason="CANNOT_WRITE") from None
    click.echo(f"Wrote {paths[0]} and {paths[1]}, with: {', '.join(draft.task.id for draft in drafts)}.")


def _exercises(layers: tuple[str, ...] | list[str]) -> list[Exercise]:
    return [Exercise(layer=layer) for layer in dict.fromkeys(layers)]


def _from_solution(source: Path, layers: tuple[str, ...], networks: list[Exercise]) -> list[Draft]:
    from layerlab.starter.solution import Solution

    with layerlab.connect() as lab:
        solution = Solution(lab, source)
        wanted = _exercises(layers or solution.layers) + networks
        if not wanted:
            raise Error(f"Nothing in {source} is named after a layer. Name them with --layer.", reason="NO_LAYERS")
        drafts = list({draft.task.id: draft for draft in map(solution.draft, wanted)}.values())
        card = solution.score(drafts)
    if card.score != card.max_score:
        show(card)
        click.echo(f"\n{source} does not earn full marks, so nothing was written. Mend it, or choose with --layer.")
        sys.exit(1)
    click.echo(f"{source} earns full marks: {card.score:g} / {card.max_score:g}.")
    if not networks and solution.has_network:
        click.echo("It seems to hold a network too. To set that, give its sizes, as in --stack 4,5,relu,3.")
    return drafts
