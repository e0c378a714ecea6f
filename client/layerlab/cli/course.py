"""`layerlab course`: the instructor's verbs. A student may use those that read their own work."""

import csv
import functools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from layerlab.cli.options import FILE, FOLDER, address_option, course_at, sheet_options
from layerlab.cli.terminal import show
from layerlab.course import listing
from layerlab.course.client import Course
from layerlab.course.work import write_work
from layerlab.errors import Error
from layerlab.lms.text import as_text
from layerlab.times import shown


@click.group("course")
@address_option
def command(address: str | None) -> None:
    """Run a live course. The invitation link says which course, and who you are."""


def _verb(function: Callable[..., None]) -> click.Command:
    """The verb is given the course. `--address` may stand before it or after."""

    @functools.wraps(function)
    def run(address: str | None, **arguments: Any) -> None:
        group = click.get_current_context().parent
        with course_at(address or (group and group.params["address"]) or None) as lab:
            function(lab.course, **arguments)

    link = click.option("--address", metavar="LINK", help="Your invitation link. Default: $LAYERLAB_ADDRESS.")
    return command.command(function.__name__.strip("_").replace("_", "-"))(link(run))


@_verb
@click.argument("file", metavar="ASSIGNMENT.toml", type=FILE)
def publish(course: Course, file: Path) -> None:
    """Publish an assignment, or revise it."""
    reply = course.publish(file)
    click.echo(f"Published {reply.assignment.id}, revision {reply.revision}.")
    if reply.outdated:
        click.echo(
            f"Graded under other exercises: {reply.outdated}. Run: layerlab course regrade {reply.assignment.id}"
        )


@_verb
def assignments(course: Course) -> None:
    """List the assignments."""
    click.echo(listing.assignments(course.assignments()))


@_verb
@click.argument("file", metavar="ROSTER", type=FILE)
@click.option(
    "--out", default="links.csv", show_default=True, type=click.Path(path_type=Path), help="A new file for the links."
)
def roster(course: Course, file: Path, out: Path) -> None:
    """Import a roster, and write a link for each new student."""
    # The server cannot show a link twice, so the file is made first and never replaces another.
    try:
        links = open(out, "x", encoding="utf-8-sig", newline="", opener=functools.partial(os.open, mode=0o600))  # noqa: SIM115
    except OSError as fault:
        raise Error(f"Cannot make {out}: {fault.strerror}. Give --out another name.", reason="CANNOT_WRITE") from None
    invitations = []
    try:
        with links:
            invitations = course.enroll(file)
            rows = [(one.member.id, one.member.name, one.member.email, one.link) for one in invitations]
            csv.writer(links).writerows(map(as_text, row) for row in [("student", "name", "email", "link"), *rows])
    finally:
        if not invitations:
            out.unlink()
    if invitations:
        click.echo(f"New students: {len(invitations)}. Their links are in {out}; send each student only their own.")
    else:
        click.echo("Everyone on the roster has a link already. `layerlab course reissue` replaces a lost one.")


@_verb
def members(course: Course) -> None:
    """List the students and the staff."""
    click.echo(listing.members(course.members()))


@_verb
@click.argument("member")
@click.option("--name", default="", help="Their full name.")
@click.option("--email", default="", help="Their email address.")
def add_staff(course: Course, member: str, name: str, email: str) -> None:
    """Add a member of staff, and print their link."""
    click.echo(course.add_staff(member, name=name, email=email).link)


@_verb
@click.argument("member")
def reissue(course: Course, member: str) -> None:
    """Print a new link for a member, and revoke their old one."""
    click.echo(course.reissue(member).link)


@_verb
@click.argument("assignment")
@click.argument("student")
@click.option("--due", metavar="TIME", help='Their own due time, such as "2027-02-15 23:59 -05:00".')
@click.option("--attempts", type=click.IntRange(0, 1000), help="Attempts beyond the limit; 0 alone withdraws it all.")
@click.option("--reason", default="", help="Why, for the history.")
def extend(course: Course, assignment: str, student: str, due: str | None, attempts: int | None, reason: str) -> None:
    """Grant an extension, in place of the student's earlier one."""
    if due is None and attempts is None:
        raise click.UsageError("Give --due, --attempts or both.")
    terms = course.extend(assignment, student, due, attempts=attempts or 0, reason=reason)
    for label, field in (("Due", "due_time"), ("Cut-off", "cutoff_time")):
        if terms.HasField(field):  # type: ignore[arg-type]
            click.echo(f"{label}: {shown(getattr(terms, field))}")
    click.echo(f"Attempts left: {terms.attempts_left if terms.HasField('attempts_left') else 'no limit'}")


@_verb
@click.argument("assignment")
@click.argument("student")
@click.argument("score", type=float, required=False)
@click.option("--exercise", default="", help="The exercise to score, manual or not. Default: the total.")
@click.option("--reason", default="", help="Why. An override needs one, and the student sees it.")
@click.option("--withdraw", is_flag=True, help="Take back an earlier score.")
def override(
    course: Course, assignment: str, student: str, score: float | None, exercise: str, reason: str, withdraw: bool
) -> None:
    """Set a score by hand. It outlasts regrades and later attempts."""
    if withdraw == (score is not None):
        raise click.UsageError("Give either a SCORE or --withdraw.")
    course.override(assignment, student, score, reason=reason, exercise=exercise)
    card = course.grade(assignment, student)
    click.echo(f"The total is now {card.status}." if card.score is None else f"The total is now {card.score:g}.")


@_verb
@click.argument("assignment")
@click.argument("file", metavar="TABLE", type=FILE)
def marks(course: Course, assignment: str, file: Path) -> None:
    """Import manual marks and overrides from a table."""
    click.echo(f"Marks changed: {course.import_marks(assignment, file)}.")


@_verb
@click.argument("assignment")
@click.argument("student", default="")
def attempts(course: Course, assignment: str, student: str) -> None:
    """List everyone's attempts, or one student's."""
    click.echo(listing.attempts(course.attempts(assignment, student)))


@_verb
@click.argument("assignment")
@click.argument("student", default="")
@click.option("--attempt", type=int, help="One attempt, by its number. Default: the grade that counts.")
@click.option("--save", type=FOLDER, help="Write the attempt's files into this new folder.")
def _show(course: Course, assignment: str, student: str, attempt: int | None, save: Path | None) -> None:
    """Show a student's grade or attempt, with its feedback."""
    card = course.grade(assignment, student) if attempt is None else course.attempt(assignment, attempt, student)
    show(card)
    if save:
        if not card.id:
            raise Error("No attempt counts yet, so there are no files. Name one with --attempt.", reason="NO_ATTEMPT")
        write_work(course.files(card.id), save)
        click.echo(f"The files are in {save}.")


@_verb
@click.argument("assignment")
def grades(course: Course, assignment: str) -> None:
    """List the gradebook."""
    click.echo(listing.grades(course.grades(assignment)))


@_verb
@click.argument("assignment")
@click.argument("students", nargs=-1)
def regrade(course: Course, assignment: str, students: tuple[str, ...]) -> None:
    """Grade work again, and list the scores that changed."""
    with click.progressbar(length=1, label="Regrading", show_pos=True, file=sys.stderr) as bar:

        def progress(done: int, total: int) -> None:
            bar.length = total
            bar.update(done - bar.pos)

        changes = course.regrade(assignment, *students, progress=progress)
    click.echo(listing.changes(changes))


@_verb
@click.argument("assignment")
@click.option("--out", required=True, type=FOLDER, help="The folder for results.")
@sheet_options
def export(course: Course, assignment: str, out: Path, sheet_path: Path | None, **options: Any) -> None:
    """Write grades.csv, the report and feedback; fill in a sheet."""
    click.echo(course.export(assignment, out, sheet=sheet_path, **options))


@_verb
@click.option("--assignment", default="", help="Only what concerns this assignment.")
@click.option("--student", default="", help="Only what concerns this student.")
def history(course: Course, assignment: str, student: str) -> None:
    """List what staff have done, and what regrades changed."""
    click.echo(listing.history(course.history(assignment, student)))


@_verb
@click.argument("member")
@click.confirmation_option(prompt="Delete this member with all their submissions and scores, for good?")
def delete(course: Course, member: str) -> None:
    """Delete a member, with all their data."""
    click.echo(f"Deleted. Submissions removed: {course.delete(member)}.")
