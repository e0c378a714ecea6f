"""A result as its reader sees it, in a terminal or as a notebook cell's value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from layerlab.course.words import by_hand, status_of
from layerlab.course.work import damage
from layerlab.feedback import Report, marks_html, marks_text
from layerlab.harness.wording import say
from layerlab.times import shown
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, MARK_STATUS_NEEDS_REVIEW, Mark, SourceFile
from layerlab.v1.report_pb2 import Text


@dataclass(frozen=True, repr=False)
class Scorecard:
    """One attempt, one grade or one practice run."""

    result: pb.Result
    remarks: Sequence[Text]
    id: str = ""  # of the submission that was scored, if there is one
    submission: pb.Submission | None = None  # of an attempt

    @classmethod
    def of_submission(
        cls, submission: pb.Submission, terms: pb.Terms | None = None, sent: Sequence[SourceFile] = ()
    ) -> Self:
        receipt = say(
            "Attempt {number} at {assignment} was received at {time}.",
            number=submission.number,
            assignment=submission.assignment_id,
            time=shown(submission.create_time),
        )
        remarks = (
            [receipt, say("Files sent: {files}.", files=", ".join(file.path for file in sent))] if sent else [receipt]
        )
        if submission.result.shown != pb.FEEDBACK_FULL:  # else the feedback says so
            remarks += filter(None, (damage(file.path, file.content) for file in sent))
        if submission.result.status == pb.GRADE_STATUS_NEEDS_REVIEW and not submission.uses_attempt:
            remarks.append(say("It needs review, so it does not use up an attempt."))
        return cls(submission.result, [*remarks, *_terms(terms or pb.Terms())], submission.id, submission)

    @classmethod
    def of_grade(cls, grade: pb.Grade, terms: pb.Terms) -> Self:
        return cls(grade.result, [*by_hand(grade.scores), *_terms(terms)], grade.submission_id)

    @classmethod
    def of_practice(cls, marks: Sequence[Mark]) -> Self:
        """Manual exercises are left out: practice cannot earn their points."""
        result = pb.Result(
            marks=marks, subtotal=sum(mark.score for mark in marks), max_score=sum(mark.max_score for mark in marks)
        )
        statuses = {mark.status for mark in marks}
        if statuses == {MARK_STATUS_GRADED}:
            result.status, result.score = pb.GRADE_STATUS_FINAL, result.subtotal
        elif MARK_STATUS_NEEDS_REVIEW in statuses:
            result.status = pb.GRADE_STATUS_NEEDS_REVIEW
        else:
            result.status = pb.GRADE_STATUS_INCOMPLETE if MARK_STATUS_GRADED in statuses else pb.GRADE_STATUS_MISSING
        return cls(result, [say("This was practice: nothing was handed in, and no attempt was used.")])

    @property
    def score(self) -> float | None:
        """None unless it is final; `result.subtotal` is what is graded so far."""
        return self.result.score if self.result.HasField("score") else None

    @property
    def max_score(self) -> float:
        return self.result.max_score

    @property
    def status(self) -> str:
        return status_of(self.result)

    @property
    def marks(self) -> Sequence[Mark]:
        return self.result.marks

    @property
    def report(self) -> Report:
        """As much of the feedback as is shown."""
        return Report(*(mark.report for mark in self.marks if mark.HasField("report")))

    def text(
        self,
        *,
        colour: bool = False,
        language: str | None = None,
        encoding: str | None = None,
        width: int | None = None,
    ) -> str:
        return marks_text(self.result, language, self.remarks, colour=colour, encoding=encoding, width=width)

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return marks_html(self.result, remarks=self.remarks)


def _terms(terms: pb.Terms) -> Iterator[Text]:
    if terms.HasField("attempts_left"):
        yield say("Attempts left: {count}.", count=terms.attempts_left)
    if terms.HasField("due_time"):
        yield say("Due: {time}.", time=shown(terms.due_time))
