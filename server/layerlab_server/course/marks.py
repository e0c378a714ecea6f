"""From what a learner's code did to a mark. Grading and practice both score through here."""

import math
from collections.abc import Mapping, Sequence

from layerlab.harness.records import Attempt, Case
from layerlab.harness.wording import error, say
from layerlab.v1 import assignment_pb2 as pb
from layerlab.v1 import report_pb2 as reports
from layerlab.v1.check_pb2 import Exercise
from layerlab_server import judge
from layerlab_server.errors import invalid

_ROBUSTNESS, _ROBUSTNESS_SHARE = "robustness", 0.1

_NO_SCORE = {
    reports.OUTCOME_MISSING: pb.MARK_STATUS_MISSING,
    reports.OUTCOME_UNCHECKED: pb.MARK_STATUS_NEEDS_REVIEW,
}

# Functions that are the whole exercise. Those that a right answer is built from, such as erf and tanh, are not here.
_DOES_THE_EXERCISE = {
    "sigmoid": ("scipy.special.expit", "scipy.stats.logistic"),
    "softmax": ("scipy.special.softmax", "scipy.special.log_softmax"),
    "step": ("numpy.heaviside",),
    "cross_entropy": ("scipy.special.log_softmax", "scipy.special.softmax"),
}


def exercise_of(task: pb.Task) -> Exercise:
    """The task's exercise, under the stricter rulings of an assignment."""
    exercise = Exercise()
    exercise.CopyFrom(task.exercise)
    exercise.for_marks = True
    return exercise


def validate_weights(task: pb.Task) -> None:
    if not task.weights:
        return
    parts = judge.parts(task.exercise)
    if set(task.weights) != set(parts):
        rule = f"name each of its parts ({', '.join(parts)}), with 0 for one that should not count"
        arrived = ", ".join(sorted(task.weights))
    elif not all(weight >= 0 for weight in task.weights.values()) or not 0 < sum(task.weights.values()) < math.inf:
        rule = "be finite and not negative, and one must be above 0"
        arrived = ", ".join(f"{part} = {task.weights[part]:g}" for part in parts)
    else:
        return
    raise invalid("BAD_WEIGHTS", f"The weights of '{task.id}' must {rule}, but are: {arrived}.")


def awaiting(task: pb.Task) -> pb.Mark:
    """For a manual task."""
    return pb.Mark(task=task.id, status=pb.MARK_STATUS_AWAITING_MARKS, max_score=task.points)


def assess(task: pb.Task, cases: Sequence[Case], attempt: Attempt) -> pb.Mark:
    """`cases` were drawn for `exercise_of(task)`."""
    result = mark(task, judge.assess(exercise_of(task), list(cases), attempt))
    for function in _DOES_THE_EXERCISE.get(task.exercise.layer, ()):
        if any(used == function or used.startswith(function + ".") for used in attempt.libraries):
            result.flags.append(f"uses {function}, which does the exercise")
    return result


def needs_review(task: pb.Task, why: reports.Finding) -> pb.Mark:
    return mark(task, judge.verdict_only(exercise_of(task), reports.OUTCOME_UNCHECKED, why))


def in_doubt(given: pb.Mark) -> pb.Mark:
    """Beside a file that could not be read, what was graded may be a draft, and what is missing may be in that file."""
    if given.status == pb.MARK_STATUS_MISSING:
        given.report.outcome = reports.OUTCOME_UNCHECKED
        del given.report.findings[:]
        given.report.findings.append(error(say("It is not in the files that could be read.")))
    elif given.status == pb.MARK_STATUS_GRADED and given.score < given.max_score:
        given.flags.append(f"the files that could be read earn {given.score:g}")
        given.ClearField("score")
    else:
        return given
    given.status = pb.MARK_STATUS_NEEDS_REVIEW
    return given


def zero(task: pb.Task, why: reports.Finding) -> pb.Mark:
    """For code that ran, and by its own doing gave nothing to check."""
    return mark(task, judge.verdict_only(exercise_of(task), reports.OUTCOME_WRONG, why))


def mark(task: pb.Task, report: reports.Report) -> pb.Mark:
    status = _NO_SCORE.get(report.outcome, pb.MARK_STATUS_GRADED)
    result = pb.Mark(task=task.id, status=status, max_score=task.points, report=report)
    if status == pb.MARK_STATUS_GRADED:
        weights = _weights(task, [part.name for part in report.parts])
        share = math.fsum(weights[part] for part in _earned(report)) / math.fsum(weights.values())
        result.score = task.points if share == 1 else min(round(task.points * share, 4), task.points)
    return result


def _earned(report: reports.Report) -> set[str]:
    passed = {part.name for part in report.parts if part.state == reports.PART_STATE_PASSED}
    if "output" in passed:
        return passed
    # Code that returns zeros is robust, and has the step function's gradient.
    return set() if report.layer == "step" else passed - {_ROBUSTNESS}


def _weights(task: pb.Task, parts: Sequence[str]) -> Mapping[str, float]:
    """A part that does not apply to this code is not among `parts`, and the others share its points."""
    stated = {part: task.weights.get(part, 0) for part in parts}
    if any(stated.values()):
        return stated
    others = [part for part in parts if part != _ROBUSTNESS]
    return {part: _ROBUSTNESS_SHARE if part == _ROBUSTNESS else (1 - _ROBUSTNESS_SHARE) / len(others) for part in parts}
