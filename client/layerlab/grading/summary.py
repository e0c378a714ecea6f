"""What a terminal shows at the end: the tally, the loose ends, and the way to each total that is not final."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from layerlab.course.listing import for_terminal
from layerlab.grading.gradebook import Gradebook
from layerlab.lms.text import some


def summary(book: Gradebook, lists: Mapping[str, Sequence[str]], out: Path, system: str, marks_go_to: str) -> str:
    """`system` is the LMS whose sheet was filled in, if any."""
    rows = book.standings
    counts = Counter(row.status for row in rows)
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    lines = [f"{len(rows):,} student{'s' * (len(rows) != 1)}: {tally or 'nothing to report'}."]
    noted = {
        "Penalised for lateness": [f"{row.student}: {100 * row.penalty:g}%" for row in rows if row.penalty],
        "Graded, with a note to read": [str(row.student) for row in rows if row.final and row.notes],
    }
    lines += [f"{heading}: {some(items)}" for heading, items in {**noted, **lists}.items() if items]
    if unsettled := sum(not row.final for row in rows):
        left_out = ", so upload.csv has none for them" if system else ""
        lines += ["", f"No final score yet for {unsettled:,}{left_out}.", *_steps(book, marks_go_to)]
    upload = out / "upload.csv" if system else "add --sheet, with a Canvas gradebook or Moodle worksheet"
    files = {
        "Grades": out / "grades.csv",
        "Report": out / "report.html",
        "Feedback": out / "feedback",
        system or "Upload": upload,
    }
    lines += ["", *(f"{label + ':':<10}{place}" for label, place in files.items())]
    return "\n".join(map(for_terminal, lines))


def _steps(book: Gradebook, marks_go_to: str) -> Iterator[str]:
    manual = ",".join(task.id for task in book.assignment.tasks if task.manual)
    table = f"give {marks_go_to} a table headed: student,"
    steps = {
        "incomplete": "To count the exercises that they skipped as 0, run this again with --missing-as-zero.",
        "awaiting marks": f"To add a person's marks, {table}{manual}",
        "needs review": f"The report has each cause. To set a score, {table}total override",
        "missing": f"No exercise was found. To give a 0, {table}total override",
        "outdated": f"The exercises have changed. Run: layerlab course regrade {book.assignment.id}",
        "queued": "Run this again once their work is graded.",
    }
    for status, step in steps.items():
        if students := [row.student for row in book.standings if row.status == status]:
            yield f"{status.capitalize()}: {some(students)}"
            yield f"  {step}"
