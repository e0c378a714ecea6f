"""`layerlab grade`: from the LMS's download to the LMS's upload."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, tzinfo
from pathlib import Path

import click

import layerlab
from layerlab.cli.options import FILE, FOLDER, sheet_options


def _zone(context: click.Context, parameter: click.Parameter, name: str | None) -> tzinfo | None:
    from layerlab.times import zone_named

    try:
        return zone_named(name) if name else None
    except ValueError as fault:
        raise click.BadParameter(str(fault)) from None


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Stopped. What is graded is saved: run the same command to carry on.", err=True)
        sys.exit(130)


@click.command()
@click.argument("assignment_path", metavar="ASSIGNMENT.toml", type=FILE)
@click.argument("source", metavar="FOLDER_OR_ZIP", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=FOLDER, help="The folder for results.")
@click.option("--roster", type=FILE, help="The class list, for names and for those who handed in nothing.")
@click.option("--marks", type=FILE, help="A table of marks for manual exercises, and overrides.")
@sheet_options
@click.option("--prefix", default="", help="Text to strip from the start of each file or folder name.")
@click.option("--layout", type=click.Choice(["plain", "canvas", "moodle", "blackboard"]), help="Default: recognised.")
@click.option("--timezone", callback=_zone, help="The zone of Blackboard's times. Default: the assignment's.")
@click.option(
    "--address", envvar="LAYERLAB_ADDRESS", show_envvar=True, help="A staff invitation link. Default: a private server."
)
def command(
    assignment_path: Path,
    source: Path,
    out: Path,
    roster: Path | None,
    marks: Path | None,
    sheet_path: Path | None,
    column: str | None,
    scale: bool,
    missing_as_zero: bool,
    prefix: str,
    layout: str | None,
    timezone: tzinfo | None,
    address: str | None,
) -> None:
    """Grade a folder, or a download from Canvas, Moodle or Blackboard.

    Writes grades.csv, report.html and a feedback page for each student. Run again, it grades only what is
    unfinished or has changed.
    """
    from layerlab import assignment as assignment_file
    from layerlab.grading.intake import read_class
    from layerlab.grading.results import Results
    from layerlab.grading.sending import graded, prepared, publish
    from layerlab.lms.marks import read_marks
    from layerlab.lms.roster import read_roster
    from layerlab.lms.systems import read_sheet

    assignment = assignment_file.load(assignment_path)
    due_zone = assignment_file.zone(assignment_path)
    zone = timezone or (None if due_zone == UTC else due_zone)  # UTC says nothing of the clock on campus
    sheet = read_sheet(sheet_path, assignment, column, scale) if sheet_path else None
    if source.resolve() == out.resolve():
        raise click.UsageError("--out must not be the folder of submissions itself.")
    results = Results(out, assignment, sheet, missing_as_zero)
    given = [path for path in (assignment_path, roster, marks, sheet_path) if path]
    for path in (source, *given):
        results.keep_safe(path)

    with _interruptible(), results.alone(), ExitStack() as closing, ThreadPoolExecutor(1) as background:

        def start() -> layerlab.Lab:
            lab = closing.enter_context(layerlab.connect(address, data_dir=None if address else results.state))
            lab.course.caller()  # a private server loads its course at the first call
            return lab

        starting = background.submit(start)
        intake = read_class(source, closing, layout=layout, prefix=prefix, skip=[out, *given])
        results.lists["Not read, being no student's work"] = intake.ignored
        if sheet:  # first, as it ties the LMS's own numbers to the ids that a roster has
            intake.add_sheet(sheet)
        if roster:
            results.lists["Not on the roster"] = list(map(str, intake.add_roster(read_roster(roster))))
        scores = read_marks(marks, assignment.tasks, [handin.student for handin in intake.handins]) if marks else []

        course = starting.result().course
        publish(course, assignment)
        if address:  # it may have been left in the environment
            click.echo(f"Published {assignment.id} on the server of your invitation link, which grades it.", err=True)
        works = (prepared(handin, assignment, zone) for handin in intake.drain())
        grades = graded(course, assignment.id, works, scores)
        reused = 0
        with click.progressbar(grades, len(intake.handins), "Grading", show_pos=True, file=sys.stderr) as bar:
            for grade, sent in bar:
                results.add(grade, [*sent.remarks, *sent.problems], bool(sent.handin.late), sent.handin.student)
                reused += sent.reused
        summary = results.finish("--marks")
    if reused:
        click.echo(f"Reused {reused:,} result{'s' * (reused > 1)} from an earlier run.")
    click.echo(summary)
