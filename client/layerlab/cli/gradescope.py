"""`layerlab gradescope`."""

from pathlib import Path

import click

from layerlab.assignment import load
from layerlab.cli.options import FILE
from layerlab.lms.gradescope.archive import write_autograder


@click.command("gradescope")
@click.argument("file", metavar="ASSIGNMENT.toml", type=FILE)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Default: ID-autograder.zip.")
def command(file: Path, out: Path | None) -> None:
    """Build the autograder zip for a Gradescope programming assignment."""
    assignment = load(file)
    out = out or Path(f"{assignment.id}-autograder.zip")
    points = write_autograder(assignment, out)
    click.echo(f"Wrote {out}. Upload it under Configure Autograder, and set Autograder Points to {points:g}.")
    if manual := [task.id for task in assignment.tasks if task.manual]:
        click.echo(f"Left for Gradescope's manual grading: {', '.join(manual)}.")
    if assignment.HasField("due_time"):
        click.echo("Set the due date and the late due date in Gradescope: its dates count, not the file's.")
