"""What is kept of each grade once its feedback page is written: enough for grades.csv and the class report."""

import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import IO

from layerlab.course.words import number, score_of, status_of
from layerlab.feedback import translate
from layerlab.lms.people import Person
from layerlab.lms.text import as_text
from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, MARK_STATUS_NEEDS_REVIEW, Mark
from layerlab.v1.gradebook_pb2 import Assignment, Grade
from layerlab.v1.report_pb2 import PART_STATE_PASSED, SEVERITY_ERROR, Text

GRADED = "graded"

_COLUMNS_BEFORE = ("student", "name", "status", "score", "max_score")
_COLUMNS_AFTER = ("subtotal", "late", "penalty", "notes", "feedback")


@dataclass(frozen=True, slots=True)
class Standing:
    student: Person
    status: str
    subtotal: float  # the score, if the status is GRADED
    marks: tuple[str, ...]  # for each task, its score or why it has none
    late: str
    penalty: float
    notes: tuple[str, ...]
    page: str

    @property
    def final(self) -> bool:
        return self.status == GRADED


@dataclass
class Mistake:
    students: list[Standing] = field(default_factory=list)
    tasks: Counter[str] = field(default_factory=Counter)
    explanations: dict[str, str] = field(default_factory=dict)  # one for each task

    @property
    def explanation(self) -> str:
        """As it reads for the task in which most made it."""
        return self.explanations[max(sorted(self.tasks), key=self.tasks.__getitem__)]


class Gradebook:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.max_score = sum(task.points for task in assignment.tasks)
        self.standings: list[Standing] = []
        self.mistakes: dict[str, Mistake] = defaultdict(Mistake)
        self.graded: Counter[str] = Counter()  # by task, how many students' code was judged
        self.passed: dict[str, Counter[str]] = defaultdict(Counter)  # by task and part

    def add(self, grade: Grade, student: Person, page: str, notes: Iterable[str], late: bool) -> None:
        result = grade.result
        marks = {mark.task: mark for mark in result.marks}
        status = status_of(result)
        standing = Standing(
            student,
            status,
            result.score if status == GRADED else result.subtotal,
            tuple(score_of(marks[task.id]) if task.id in marks else status for task in self.assignment.tasks),
            _span(result.late_by.ToTimedelta()) if result.HasField("late_by") else "yes" if late else "",
            result.penalty,
            tuple(map(sys.intern, dict.fromkeys([*notes, *self._notes(grade)]))),
            page,
        )
        self.standings.append(standing)
        for mark in result.marks:
            if mark.status == MARK_STATUS_GRADED and mark.report.parts:
                self._tally(standing, mark)

    def sort(self) -> None:
        self.standings.sort(key=_by_name)
        for mistake in self.mistakes.values():
            mistake.students.sort(key=_by_name)

    def write_csv(self, file: IO[str]) -> None:
        """`file` must be opened as utf-8-sig: Excel takes a file without the mark for the local code page."""
        taken = {*_COLUMNS_BEFORE, *_COLUMNS_AFTER}
        tasks = [f"exercise {task.id}" if task.id in taken else as_text(task.id) for task in self.assignment.tasks]
        writer = csv.writer(file)
        writer.writerow([*_COLUMNS_BEFORE, *tasks, *_COLUMNS_AFTER])
        writer.writerows(
            [
                as_text(row.student.id),
                as_text(row.student.name),
                row.status,
                number(row.subtotal) if row.final else "",
                number(self.max_score),
                *row.marks,
                number(row.subtotal),
                row.late,
                f"{number(100 * row.penalty)}%" if row.penalty else "",
                as_text(" ".join(row.notes)),
                row.page,
            ]
            for row in self.standings
        )

    def _notes(self, grade: Grade) -> list[str]:
        """Why tasks need review, what was flagged and what was overridden. Tasks with one cause share one note."""
        causes: dict[str, list[str]] = defaultdict(list)
        for mark in grade.result.marks:
            if mark.status == MARK_STATUS_NEEDS_REVIEW and mark.report.findings:
                causes[_english(mark.report.findings[0].sentences)].append(mark.task)
            for flag in mark.flags:
                causes[flag].append(mark.task)
        automatic = [task.id for task in self.assignment.tasks if not task.manual]
        for score in grade.scores:
            if score.task in automatic or not score.task:
                causes[f"Overridden: {score.reason}"].append(score.task or "total")
        notes = [cause if tasks == automatic else f"{', '.join(tasks)}: {cause}" for cause, tasks in causes.items()]
        return [*grade.result.flags, *notes]

    def _tally(self, standing: Standing, mark: Mark) -> None:
        self.graded[mark.task] += 1
        passed = self.passed[mark.task]
        for part in mark.report.parts:
            passed[part.name] += part.state == PART_STATE_PASSED
        for finding in mark.report.findings:
            if finding.mistake and finding.severity == SEVERITY_ERROR:
                mistake = self.mistakes[finding.mistake]
                if not mistake.students or mistake.students[-1] is not standing:
                    mistake.students.append(standing)
                mistake.tasks[mark.task] += 1
                # The lesson comes after one student's numbers. `min` keeps the report the same from run to run.
                explanation = _english(finding.sentences[-1:])
                mistake.explanations[mark.task] = min(explanation, mistake.explanations.get(mark.task, explanation))


def _english(sentences: Sequence[Text]) -> str:
    return " ".join(translate(sentence, "en") for sentence in sentences)


def _span(late_by: timedelta) -> str:
    hours, minutes = divmod(-(-late_by // timedelta(minutes=1)), 60)
    units = {"d": hours // 24, "h": hours % 24, "min": minutes}
    return " ".join(f"{count} {unit}" for unit, count in units.items() if count)


def _by_name(row: Standing) -> tuple[str, str]:
    return (row.student.name or row.student.id).casefold(), row.student.id
