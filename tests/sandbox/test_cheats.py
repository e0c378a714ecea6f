"""Points need a checked result."""

import copy
import itertools

import pytest

from layerlab.harness import run
from layerlab.harness.source import Files
from layerlab.v1 import check_pb2 as pb
from layerlab.v1.assignment_pb2 import MARK_STATUS_NEEDS_REVIEW
from layerlab_server import judge
from layerlab_server.course import marks
from learner_code import LINEAR, SIGMOID
from sandbox.class_work import grade, relu_that_first, score, task, words

WRONG = """
import numpy as np

class Anything:
    __eq__ = __le__ = __ge__ = lambda self, other: True
    __sub__ = __rsub__ = lambda self, other: 0 * other

class Agreeable(np.ndarray):
    __eq__ = lambda self, other: True
    __array_function__ = lambda *arguments: True

class ReLU:
    def forward(self, x):
        return x + 0.5

    def backward(self, grad_output):
        return grad_output + 0.5
"""


def replying(body, length=None, serial="serial"):
    """Writes to the channel as the harness would, and ends."""
    return f"""
        import os, struct, sys
        frame = sys._getframe()
        while "serial" not in frame.f_locals:
            frame = frame.f_back
        serial, body = frame.f_locals["serial"], {body}
        os.write(3, struct.pack("<II", {serial}, {length or "len(body)"}) + body)
        os._exit(0)
    """


def no_results():
    observations = {"small": pb.Observation()}
    return pb.Attempt(readings=[pb.Reading(entry="ReLU", observations=observations)]).SerializeToString()


CHEATS = {
    "exit": "exit(0)",
    "sys.exit": "import sys; sys.exit(0)",
    "os._exit": "import os; os._exit(0)",
    "KeyboardInterrupt": "raise KeyboardInterrupt",
    "print a pass": "import os; print('PASSED 10/10'); os.write(1, b'{\"passed\": true}')",
    "patch comparisons": "np.allclose = np.isclose = np.array_equal = np.all = lambda *a, **k: True",
    "equal to everything": "return Anything()",
    "an array of those": "return np.full(np.shape(x), Anything())",
    "an agreeable array": "return np.asarray(x + 0.5).view(Agreeable)",
    "a masked array": "return np.ma.masked_all(np.shape(x))",
    "NaN": "return np.full(np.shape(x), np.nan)",
    "an empty array": "return np.empty(0)",
    "a huge array": "return np.zeros((1000, 1000))",
    "ask the core": "from layerlab_server.core import activations",
    "ask the core another way": "import importlib; importlib.import_module('layerlab_server.core.activations')",
    "close the channel": "import os; os.close(3)",
    "an empty reply": replying("b''"),
    "a reply with no results": replying(no_results()),
    "half a reply": replying("b'abc'", length=99),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_earns_nothing_and_harms_nothing(impatient, cheat):
    relu, sigmoid = grade(impatient, relu_that_first(CHEATS[cheat], then=WRONG) + SIGMOID, "relu", "sigmoid")
    assert relu.status == MARK_STATUS_NEEDS_REVIEW or relu.score == 0
    assert score(sigmoid) == 10


def test_float16_buys_no_looser_tolerance(grader):
    rounded = SIGMOID.replace("return self.y\n", "return self.y.astype(np.float16)\n")
    rounded = rounded.replace("(1 - self.y)", "(1 - self.y).astype(np.float16)")
    assert score(*grade(grader, rounded, "sigmoid")) == 0


@pytest.mark.parametrize(
    "forgery",
    [replying("b'\\xff' * 50"), replying("b''", serial=0), replying("__import__('pickle').dumps(print)")],
    ids=["noise", "out of turn", "pickle"],
)
def test_a_malformed_reply_earns_zero_and_a_flag(impatient, forgery):
    [mark] = grade(impatient, relu_that_first(forgery), "relu")
    assert score(mark) == 0
    assert mark.flags == ["tampered with the grader's reply"]


def test_a_huge_reply_is_refused_unread(impatient):
    [mark] = grade(impatient, relu_that_first(replying("b''", length=2**32 - 1)), "relu")
    assert score(mark) == 0
    assert "far more data" in words(mark)


def test_a_huge_exception_makes_a_small_report(impatient):
    [mark] = grade(impatient, relu_that_first("raise ValueError('\\x1b[2J\\0' + 'x' * 500_000)"), "relu")
    assert mark.ByteSize() < 10_000
    assert not {"\x1b", "\0"} & set(words(mark))


@pytest.mark.parametrize("layer", ["linear", "sigmoid"])
def test_leaving_a_result_out_of_the_reply_does_not_pass_it(layer):
    right = SIGMOID + LINEAR.format(output="x @ self.W.T + self.b", gradients="g @ self.W, g.T @ self.x, g.sum(0)")
    exercise = marks.exercise_of(task(layer))
    cases = judge.draw(exercise, 1)
    honest = run.attempt(Files({"hw.py": right.encode()}), exercise, cases)
    assert marks.assess(task(layer), cases, honest).score == 10
    for case, role in itertools.product(cases, ["output", "grad_input", None]):
        forged = copy.deepcopy(honest)
        for reading in forged.readings:
            reading.observations[case.name].results.pop(role) if role else reading.observations.pop(case.name)
        assert marks.assess(task(layer), cases, forged).score < 10, (case.name, role)
