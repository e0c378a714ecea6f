"""The benchmarks run, and refuse to time a wrong answer. No figure is asserted."""

import sys

import pytest
from benchmarks import figures, grading, peers
from benchmarks.classroom import write_class
from benchmarks.contenders.timing import Way, checked
from benchmarks.contenders.work import right_answer


def test_a_contender_that_averages_its_bias_gradient_is_not_timed():
    def call(size, x, grad_output=None, bias_scale=1):
        *answer, last = right_answer(size, x, grad_output)
        return [array.astype("float32") for array in (*answer, last * bias_scale if answer else last)]

    def many(inputs):
        return [call("S", x)[0] for x in inputs]

    assert "backward L" in checked({"right": Way(call, many)})
    with pytest.raises(AssertionError):
        checked({"wrong": Way(lambda *arguments: call(*arguments, bias_scale=0.5), many)})


def test_a_ratio_is_taken_within_each_round():
    assert figures.ratio([2, 30, 8], [1, 10, 8]) == "2.00×"
    assert figures.timed([0.9e-3, 1e-3, 1.3e-3]) == "1 ms ±10%"


@pytest.mark.slow
@pytest.mark.parametrize(("module", "task"), [("sdk", "backward L"), ("floor", "echo forward S")])
def test_a_contender_takes_turns(module, task):
    with peers.started(sys.executable, module, env={}) as contender:
        (way,) = contender.greeting[task]
        assert all(contender.take_turn(task, way, 0) > 0 for _ in range(2))


@pytest.mark.slow
def test_grading_is_timed_only_if_the_scores_are_right(tmp_path):
    expected = write_class(tmp_path, 3, messy=0)
    assert grading.grade(tmp_path, tmp_path / "out", expected) > 0
    wrong = {student: right._replace(scores={"linear": 0.5}) for student, right in expected.items()}
    with pytest.raises(AssertionError):
        grading.grade(tmp_path, tmp_path / "out", wrong)
