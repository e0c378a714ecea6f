"""The words for a status or a score, the same in a scorecard, a listing and grades.csv."""

import sys
from collections.abc import Iterable, Iterator

from layerlab.harness.wording import say
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, Mark, MarkStatus
from layerlab.v1.report_pb2 import Text


def status_of(result: pb.Result) -> str:
    return "graded" if result.status == pb.GRADE_STATUS_FINAL else _words(pb.GradeStatus.Name(result.status))


def score_of(mark: Mark) -> str:
    """Or why it has none."""
    return number(mark.score) if mark.status == MARK_STATUS_GRADED else _words(MarkStatus.Name(mark.status))


def number(value: float) -> str:
    return sys.intern(f"{value:.4f}".rstrip("0").rstrip("."))  # a large class has the same few many times over


def _words(status: str) -> str:
    return sys.intern(status.partition("_STATUS_")[2].lower().replace("_", " "))


def by_hand(scores: Iterable[pb.Score]) -> Iterator[Text]:
    for score in scores:
        if score.task:
            yield say("Your instructor marked {task}. {reason}", task=score.task, reason=score.reason)
        else:
            yield say("Your instructor set the total. {reason}", reason=score.reason)
