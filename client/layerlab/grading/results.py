"""The folder of results: a feedback page for each grade as it arrives, then grades.csv, the report and the sheet."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock

from layerlab import feedback
from layerlab.course.words import by_hand
from layerlab.errors import Error
from layerlab.grading.gradebook import Gradebook
from layerlab.grading.report import write_report
from layerlab.grading.summary import summary
from layerlab.lms.people import Person
from layerlab.lms.sheet import Sheet
from layerlab.v1.gradebook_pb2 import GRADE_STATUS_FINAL, GRADE_STATUS_INCOMPLETE, Assignment, Grade
from layerlab.v1.report_pb2 import Text

_OWN = ("grades.csv", "report.html", "feedback", "upload.csv")


class Results:
    def __init__(
        self, out: Path, assignment: Assignment, sheet: Sheet | None = None, missing_as_zero: bool = False
    ) -> None:
        self.out = out
        self.state = out / ".layerlab"  # marks the folder as ours, and holds a private server's data
        self.gradebook = Gradebook(assignment)
        self.lists: dict[str, list[str]] = {}  # for the instructor to read, by heading
        self._sheet = sheet
        self._missing_as_zero = missing_as_zero
        self._pages: set[str] = set()
        if sheet:
            self.keep_safe(sheet.table.path)
        if not self.state.is_dir() and (taken := [name for name in _OWN if (out / name).exists()]):
            raise Error(
                f"{out / taken[0]} was not written by layerlab and would be replaced. Give --out another folder.",
                reason="OUT_IN_USE",
            )
        with _writing(out):
            self.state.mkdir(0o700, parents=True, exist_ok=True)
            (out / "feedback").mkdir(exist_ok=True)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Two runs at once would mix their results."""
        lock = filelock.FileLock(self.state / "lock", timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise Error(f"Another run is writing to {self.out}. Let it end first.", reason="OUT_IN_USE") from None
        try:
            yield
        finally:
            lock.release()

    def keep_safe(self, given: Path) -> None:
        """Refuses an input that is one of the files about to be replaced."""
        if any(given.resolve().is_relative_to((self.out / name).resolve()) for name in _OWN):
            raise Error(f"{given} is written afresh by every run. Use a copy of it.", reason="OUT_IN_USE")

    def add(
        self, grade: Grade, remarks: Sequence[Text] = (), late: bool = False, student: Person | None = None
    ) -> None:
        """`remarks` are for both student and instructor. `late` and `student` add what an LMS said to the grade."""
        result = grade.result
        if self._missing_as_zero and result.status == GRADE_STATUS_INCOMPLETE:
            result.status, result.score = GRADE_STATUS_FINAL, result.subtotal
        assignment = self.gradebook.assignment
        student = student or Person(grade.student.id, grade.student.name, grade.student.email)
        title = f"{assignment.title or assignment.id} · {student.name or student.id}"
        page = f"feedback/{self._page_name(student.id)}"
        html = feedback.page(title, result, remarks=[*remarks, *by_hand(grade.scores)])
        with _writing(self.out):
            (self.out / page).write_bytes(html.encode())
        self.gradebook.add(grade, student, page, [feedback.translate(remark, "en") for remark in remarks], late)

    def finish(self, marks_go_to: str) -> str:
        """Writes the files of the whole class, and returns a summary. It names the command that takes marks."""
        book = self.gradebook
        book.sort()
        with self._replacing("grades.csv") as path, path.open("w", encoding="utf-8-sig", newline="") as file:
            book.write_csv(file)
        if self._sheet:
            totals = ((row.student, row.subtotal if row.final else row.status) for row in book.standings)
            content, lists = self._sheet.fill(totals, book.max_score)
            self.lists |= lists
            with self._replacing("upload.csv") as path:
                path.write_bytes(content)
        with self._replacing("report.html") as path:
            write_report(path, book, self.lists)
        stale = [page for page in (self.out / "feedback").glob("*.html") if page.name.casefold() not in self._pages]
        with _writing(self.out):
            for path in stale if self._sheet else [*stale, self.out / "upload.csv"]:
                path.unlink(missing_ok=True)
        return summary(book, self.lists, self.out, self._sheet.system if self._sheet else "", marks_go_to)

    def _page_name(self, student: str) -> str:
        """The student's id, if every file system takes it as a name of its own."""
        stem = re.sub(r"[^\w.@ -]|^\W|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)\b)", "_", student)[:60]
        if stem != student or f"{stem}.html".casefold() in self._pages:
            stem += "-" + hashlib.sha256(student.encode()).hexdigest()[:8]
        self._pages.add(f"{stem}.html".casefold())
        return f"{stem}.html"

    @contextmanager
    def _replacing(self, name: str) -> Iterator[Path]:
        """A file is whole or as it was, however the run ends."""
        with _writing(self.out / name):
            yield self.state / name
            (self.state / name).replace(self.out / name)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        raise Error(
            f"Cannot write {path}: {failure.strerror}. Close it or make room, and run the same command again.",
            reason="CANNOT_WRITE",
        ) from failure
