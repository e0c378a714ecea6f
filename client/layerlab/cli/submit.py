"""`layerlab submit`."""

import sys
from pathlib import Path

import click

import layerlab
from layerlab.cli.options import address_option, course_at
from layerlab.cli.terminal import show, watched
from layerlab.course import listing

_PRACTICE_SECONDS = 20


@click.command("submit")
@click.argument("assignment", metavar="ASSIGNMENT_ID")
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--practice", is_flag=True, help="Score the work here and hand in nothing. Takes a .toml file too.")
@click.option("--list", "listed", is_flag=True, help="List your attempts.")
@address_option
def command(assignment: str, files: tuple[Path, ...], practice: bool, listed: bool, address: str | None) -> None:
    """Hand in scripts, notebooks or a folder, and show the score and feedback.

    Exits with 0 once the work is taken, whatever its score. Practice exits with 1 short of full marks.
    """
    if listed == bool(files) or (listed and practice):
        raise click.UsageError("Give either the files of your work, or --list.")
    local = assignment.lower().endswith(".toml")
    if local and not practice:
        raise click.UsageError("Work is handed in under the assignment's id. A .toml file goes with --practice.")
    with layerlab.connect(address) if local else course_at(address) as lab:
        if listed:
            click.echo(listing.attempts(lab.attempts(assignment)))
        elif practice:
            card = watched(lambda: lab.practice(assignment, *files), _PRACTICE_SECONDS)
            show(card)
            sys.exit(card.score != card.max_score)
        else:
            show(lab.submit(assignment, *files))
