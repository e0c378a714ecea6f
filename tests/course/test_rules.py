import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import (
    MARK_STATUS_GRADED,
    MARK_STATUS_MISSING,
    MARK_STATUS_NEEDS_REVIEW,
    Mark,
    Task,
)
from layerlab_server.course.rules import DAY, TOTAL, Attempt, Standing, Terms, grade, lateness

DUE = 1_800_000_000
REVIEW, MISSING = "review", "missing"


def terms(extended_to=None, **policies):
    tasks = [Task(id="a", points=6), Task(id="b", points=4)]
    return Terms(pb.Assignment(tasks=tasks, due_time={"seconds": DUE}, late_penalty=0.1, **policies), extended_to)


def attempt(number, a, b, created=DUE - 1, **details):
    statuses = {REVIEW: MARK_STATUS_NEEDS_REVIEW, MISSING: MARK_STATUS_MISSING}
    marks = [
        Mark(task=task, status=statuses[score])
        if score in statuses
        else Mark(task=task, status=MARK_STATUS_GRADED, score=score)
        for task, score in (("a", a), ("b", b))
    ]
    return Attempt(number, created, marks, **details)


def graded(*attempts, scores=None, **policies):
    given = {task: pb.Score(score=score) for task, score in (scores or {}).items()}
    return grade(Standing(terms(**policies), list(attempts), given, dict.fromkeys(given, DUE)))


@pytest.mark.parametrize(("late", "penalty"), [(-5, 0), (0, 0), (1, 0.1), (DAY, 0.1), (DAY + 1, 0.2), (30 * DAY, 1)])
def test_each_day_begun_costs_the_penalty(late, penalty):
    assert lateness(terms(), Attempt(1, DUE + late)) == (max(late, 0), penalty)


def test_an_extension_moves_every_time_by_as_much():
    later = terms(DUE + DAY, cutoff_time={"seconds": DUE + 5}, full_feedback_time={"seconds": DUE + 9})
    assert (later.due, later.cutoff, later.full_feedback) == (DUE + DAY, DUE + DAY + 5, DUE + DAY + 9)
    assert lateness(later, Attempt(1, DUE + DAY)) == (0, 0)
    assert lateness(later, Attempt(1, 0, imported=True, lms_late_by=DAY)) == (0, 0)


def test_imported_work_is_late_only_as_the_lms_says():
    closing = terms(cutoff_time={"seconds": DUE + 2 * DAY})

    def imported(**said):
        return lateness(closing, Attempt(1, DUE + 9 * DAY, imported=True, **said))

    assert imported() == imported(lms_late=True) == imported(lms_time=DUE) == (0, 0)
    assert imported(lms_time=DUE + 60) == imported(lms_late_by=60) == (60, 0.1)
    assert imported(lms_time=DUE + 3 * DAY) == imported(lms_late_by=3 * DAY) == (3 * DAY, 1)


def test_best_is_judged_after_the_penalty():
    counting, result = graded(attempt(1, 6, 3), attempt(2, 6, 4, created=DUE + 2 * DAY))
    assert (counting.id, result.score) == (1, 9)


def test_last_counts_even_when_it_is_worse():
    assert graded(attempt(1, 6, 4), attempt(2, 1, 1), counting=pb.COUNTING_LAST)[1].score == 2


@pytest.mark.parametrize("counting", [pb.COUNTING_BEST, pb.COUNTING_LAST])
@pytest.mark.parametrize("later", [(6, REVIEW), (REVIEW, REVIEW), (MISSING, MISSING)])
def test_work_that_was_not_graded_displaces_nothing(counting, later):
    _, result = graded(attempt(1, 1, 1), attempt(2, *later), counting=counting)
    assert (result.status, result.score) == (pb.GRADE_STATUS_FINAL, 2)
    assert bool(result.flags) == (REVIEW in later)


def test_an_override_settles_a_review():
    counting, result = graded(attempt(1, 1, 1), attempt(2, 6, REVIEW), scores={"b": 3})
    assert (counting.id, result.score) == (2, 9)


def test_the_penalty_applies_to_a_tasks_override_but_not_to_the_totals():
    late = attempt(1, 6, 0, created=DUE + 1)
    assert graded(late, scores={"b": 4})[1].score == 9
    assert graded(late, scores={TOTAL: 10})[1].score == 10


@pytest.mark.parametrize("scores", [{"b": 5}, {TOTAL: 11}])
def test_an_override_above_a_revised_maximum_needs_review(scores):
    _, result = graded(attempt(1, 6, 4), scores=scores)
    assert result.status == pb.GRADE_STATUS_NEEDS_REVIEW
    assert not result.HasField("score")


def test_a_later_import_replaces_a_better_one():
    assert graded(attempt(1, 6, 4, imported=True), attempt(2, 1, 0, imported=True))[1].score == 1


outcomes = st.sampled_from([0, 1, 4, REVIEW, MISSING])


@given(st.lists(st.tuples(outcomes, outcomes, st.booleans(), st.booleans()), max_size=4), st.booleans())
def test_only_a_final_total_has_a_score(rows, last):
    attempts = [attempt(i, a, b, queued=queued, outdated=old) for i, (a, b, queued, old) in enumerate(rows)]
    _, result = graded(*attempts, counting=pb.COUNTING_LAST if last else pb.COUNTING_BEST)
    settled = not any(each.queued or each.outdated for each in attempts)
    whole = all(mark.status == MARK_STATUS_GRADED for mark in result.marks)
    assert result.HasField("score") == (result.status == pb.GRADE_STATUS_FINAL) == (settled and whole)
