"""Arguments and options that several verbs share."""

from collections.abc import Callable
from pathlib import Path

import click

import layerlab

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

address_option = click.option(
    "--address", metavar="LINK", envvar="LAYERLAB_ADDRESS", show_envvar=True, help="Your invitation link."
)


def course_at(address: str | None) -> "layerlab.Lab":
    """A private server would do no good here: its course ends with the command."""
    if not address:
        raise click.UsageError("Give your invitation link, with --address LINK or in LAYERLAB_ADDRESS.")
    return layerlab.connect(address)


def sheet_options(verb: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--missing-as-zero", is_flag=True, help="Count a skipped exercise as 0, if others are graded."),
        click.option("--scale", is_flag=True, help="Scale the scores if the sheet has another maximum."),
        click.option("--column", help="The sheet's column to fill in, if the assignment's title does not find it."),
        click.option("--sheet", "sheet_path", type=FILE, help="A Canvas gradebook or Moodle worksheet to fill in."),
    ):
        verb = option(verb)
    return verb
