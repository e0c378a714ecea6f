import math

import pytest

from layerlab.harness.conventions import ACTIVATIONS, LOSSES
from layerlab.v1 import assignment_pb2 as pb
from layerlab.v1 import report_pb2 as reports
from layerlab_server.course import marks
from layerlab_server.errors import Refusal
from learner_code import LINEAR, NETWORK, RELU, SIGMOID
from sandbox.class_work import grade, score, task, words

LINEAR_PARTS = ("output", "grad_input", "grad_weight", "grad_bias", "robustness")

ACTIVATION = """
import numpy as np

class {name}:
    def forward(self, x):
        {forward}

    def backward(self, grad_output):
        {backward}
"""


def report(outcome=reports.OUTCOME_WRONG, **states):
    parts = [reports.Part(name=name, state=f"PART_STATE_{states.get(name, 'PASSED')}") for name in LINEAR_PARTS]
    return reports.Report(layer="linear", outcome=outcome, parts=parts)


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ({}, 10),
        ({"robustness": "FAILED"}, 9),
        ({"grad_bias": "FAILED"}, 7.75),
        ({"grad_bias": "UNWRITTEN", "grad_weight": "SKIPPED"}, 5.5),
        ({"output": "FAILED"}, 6.75),
    ],
)
def test_robustness_is_a_tenth_and_needs_a_right_output(states, expected):
    assert score(marks.mark(task("linear"), report(**states))) == expected


def test_weights_are_relative():
    weights = dict.fromkeys(LINEAR_PARTS, 0) | {"output": 3, "grad_bias": 1}
    assert score(marks.mark(task("linear", weights=weights), report(grad_bias="FAILED", grad_input="FAILED"))) == 7.5


def test_the_other_parts_share_the_points_of_one_that_is_waived():
    right = report(reports.OUTCOME_RIGHT)
    del right.parts[1]
    assert score(marks.mark(task("linear", weights=dict.fromkeys(LINEAR_PARTS, 1)), right)) == 10


def test_full_marks_are_exactly_the_points():
    assert score(marks.mark(task("linear", points=10 / 3), report(reports.OUTCOME_RIGHT))) == 10 / 3


@pytest.mark.parametrize(
    ("outcome", "status"),
    [(reports.OUTCOME_MISSING, pb.MARK_STATUS_MISSING), (reports.OUTCOME_UNCHECKED, pb.MARK_STATUS_NEEDS_REVIEW)],
)
def test_missing_and_needs_review_have_no_score(outcome, status):
    mark = marks.mark(task("linear"), report(outcome))
    assert (mark.status, mark.HasField("score"), mark.max_score) == (status, False, 10)


@pytest.mark.parametrize(
    "weights",
    [
        {"output": 1},
        {"output": 1, "grad_input": 1, "robustnes": 1},
        {"output": 0, "grad_input": 0, "robustness": 0},
        {"output": 2, "grad_input": -1, "robustness": 0},
        {"output": math.nan, "grad_input": 1, "robustness": 0},
        {"output": math.inf, "grad_input": 1, "robustness": 0},
    ],
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(Refusal, match="weights of 'relu'"):
        marks.validate_weights(task("relu", weights=weights))


def test_a_manual_task_awaits_marks(grader):
    files = [pb.SourceFile(path="hw.py", content=RELU.encode())]
    essay, relu = grader.grade([pb.Task(id="essay", points=4, manual=True), task("relu")], files, 1)
    assert essay == pb.Mark(task="essay", status=pb.MARK_STATUS_AWAITING_MARKS, max_score=4)
    assert score(relu) == 10


@pytest.mark.parametrize("layer", ACTIVATIONS)
@pytest.mark.parametrize(
    ("forward", "backward"),
    [
        ("return np.zeros_like(x)", "return np.zeros_like(grad_output)"),
        ("return x", "return grad_output"),
        ("pass", "pass"),
        ("raise NotImplementedError", "raise NotImplementedError"),
    ],
)
def test_zeros_the_identity_and_a_template_earn_nothing(grader, layer, forward, backward):
    name = layer.title().replace("_", "")
    assert score(*grade(grader, ACTIVATION.format(name=name, forward=forward, backward=backward), layer)) == 0


@pytest.mark.parametrize(
    ("output", "gradients", "expected"),
    [
        ("np.zeros((len(x), len(self.b)))", "np.zeros_like(self.x), np.zeros_like(self.W), np.zeros_like(self.b)", 0),
        ("x", "g, self.W, self.b", 0),
        ("None", "None", 0),
        ("x @ self.W.T + self.b", "None", 3.25),
        ("x @ self.W.T + self.b", "g @ self.W, g.T @ self.x, g.sum(0)", 10),
        ("x @ self.W.T + self.b", "g @ self.W, g.T @ self.x / len(g), g.mean(0)", 5.5),  # passes in practice
    ],
)
def test_linear_earns_its_right_parts(grader, output, gradients, expected):
    assert score(*grade(grader, LINEAR.format(output=output, gradients=gradients), "linear")) == expected


@pytest.mark.parametrize("layer", LOSSES)
@pytest.mark.parametrize("body", ["return 0.0, np.zeros_like(prediction)", "return prediction, prediction", "pass"])
def test_they_earn_nothing_for_a_loss_either(grader, layer, body):
    [mark] = grade(grader, f"import numpy as np\ndef {layer}(prediction, target):\n    {body}", layer)
    assert mark.score == 0


def network(output="x @ self.W.T + self.b"):
    linear = LINEAR.format(output=output, gradients="g @ self.W")
    linear = linear.replace("return g @", "self.dW, self.db = g.T @ self.x, g.sum(0)\n        return g @")
    return [pb.SourceFile(path="hw.py", content=(linear + RELU + NETWORK).encode())]


@pytest.mark.parametrize("sizes", [(4, 5, 3), (784, 370, 10)])
def test_even_the_largest_network_is_within_the_limits(grader, sizes):
    stack = [str(sizes[0]), str(sizes[1]), "relu", str(sizes[2])]
    [mark] = grader.grade([task("network", stack=stack)], network(), 1)
    assert score(mark) == 10, words(mark)


def test_a_network_points_at_its_wrong_layer(grader):
    tasks = [task("linear"), task("network", stack=["4", "5", "relu", "3"])]
    together = grader.grade(tasks, network("x @ self.W.T"), 1)[1]
    [alone] = grader.grade(tasks[1:], network("x @ self.W.T"), 1)
    assert score(together) == score(alone) < 10
    assert words(together) != words(alone)


@pytest.mark.parametrize(
    ("imports", "call"),
    [
        ("from scipy.special import expit", "expit(x)"),
        ("import scipy.special as sp", "sp.expit(x)"),
        ("from scipy.special import expit as mine", "mine(x)"),
    ],
)
def test_a_library_that_does_the_exercise_is_flagged(grader, imports, call):
    [mark] = grade(grader, imports + SIGMOID.replace("1 / (1 + np.exp(-x))", call), "sigmoid")
    assert (score(mark), mark.flags) == (10, ["uses scipy.special.expit, which does the exercise"])


def test_a_library_that_is_only_imported_is_not_flagged(grader):
    assert not grade(grader, "from scipy.special import expit" + SIGMOID, "sigmoid")[0].flags
