"""How a student's scores are worded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from layerlab import times
from layerlab.feedback.language import translate
from layerlab.harness.wording import say
from layerlab.v1 import assignment_pb2 as pb
from layerlab.v1 import gradebook_pb2 as gradebook
from layerlab.v1.gradebook_pb2 import Result
from layerlab.v1.report_pb2 import Text

# Marks alone are added up. A result brings its own total, which counts lateness.
Scores = Sequence[pb.Mark] | Result


@dataclass(frozen=True)
class Sheet:
    marks: Sequence[pb.Mark]
    total: str
    remarks: list[str]


def sheet(scores: Scores, remarks: Sequence[Text], language: str, total: bool = True) -> Sheet:
    if isinstance(scores, Result):
        result = scores
    else:
        result = Result(subtotal=sum(mark.score for mark in scores), max_score=sum(mark.max_score for mark in scores))
        if all(mark.HasField("score") for mark in scores):
            result.score = result.subtotal
    marks = scores.marks if isinstance(scores, Result) else scores
    if result.HasField("score"):
        headline = say("Score: {points}", points=_fraction(result.score, result.max_score))
    else:
        headline = say("So far, and not final: {points}", points=_fraction(result.subtotal, result.max_score))
    shown = total and (marks or result.HasField("score"))
    said = [translate(remark, language) for remark in (*_standing(result), *remarks)]
    return Sheet(marks, translate(headline, language) if shown else "", said)


def _standing(result: Result) -> Iterator[Text]:
    match result.status:
        case gradebook.GRADE_STATUS_QUEUED:
            yield say("Your work has arrived, and is waiting to be graded.")
        case gradebook.GRADE_STATUS_OUTDATED:
            yield say("The assignment has changed since this was graded. It will be graded again.")
        case gradebook.GRADE_STATUS_HELD_BACK:
            yield say("Your work has arrived.")
        case gradebook.GRADE_STATUS_MISSING if not result.marks:
            yield say("Nothing was handed in.")
    if result.penalty:
        yield say("The work was late, which cost {percent}% of the total.", percent=_number(100 * result.penalty))
    if result.shown > gradebook.FEEDBACK_FULL and result.HasField("full_feedback_time"):
        yield say("The full feedback is held back until {time}.", time=times.shown(result.full_feedback_time))
    elif result.shown > gradebook.FEEDBACK_FULL:
        yield say("Your instructor is holding back the full feedback.")


def score(mark: pb.Mark, language: str) -> str:
    """`5.4 / 6`, or why there is no score."""
    if mark.HasField("score"):
        return _fraction(mark.score, mark.max_score)
    points = _number(mark.max_score)
    match mark.status:
        case pb.MARK_STATUS_MISSING:
            return translate(say("not handed in (out of {points})", points=points), language)
        case pb.MARK_STATUS_NEEDS_REVIEW:
            return translate(say("your instructor will review this (out of {points})", points=points), language)
        case pb.MARK_STATUS_AWAITING_MARKS:
            return translate(say("to be marked by your instructor (out of {points})", points=points), language)
    return translate(say("no score yet (out of {points})", points=points), language)


def _fraction(score: float, most: float) -> str:
    return f"{_number(score)} / {_number(most)}"


def _number(value: float) -> str:
    return f"{round(value, 2):g}"
