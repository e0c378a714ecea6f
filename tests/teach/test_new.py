import json
import re
from pathlib import Path

import pytest

from layerlab.assignment import load
from layerlab.harness.conventions import LAYERS
from layerlab.v1.report_pb2 import OUTCOME_UNWRITTEN
from teach.answers import AVERAGED, RIGHT, WRONG

LEAKY = """
class Leaky:
    def forward(self, x):
        "The secret is np.where."
        self.x = x
        return np.where(x > 0, x, 0.2 * x)

    def backward(self, grad):
        return grad * np.where(self.x > 0, 1, 0.2)
"""


def code_cells(path):
    cells = json.loads(Path(path).read_text(encoding="utf-8"))["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def assert_unwritten(lab):
    card = lab.practice("hw1.toml", "hw1.ipynb")
    assert {mark.report.outcome for mark in card.marks} == {OUTCOME_UNWRITTEN}, card
    assert card.score == 0


def test_every_starter_is_found_and_earns_nothing(cli, lab):
    cli("new", "hw1", *(f"--layer={layer}" for layer in LAYERS[:-1]), "--stack", "4, 5, ReLU, 3")
    assert [task.id for task in load("hw1.toml").tasks] == list(LAYERS)
    assert_unwritten(lab)


def test_the_starter_runs_and_can_be_solved(cli, lab, monkeypatch):
    cli("new", "hw1", "--layer", "linear", "--layer", "relu")
    answers = [
        "self.x = x; return x @ self.weight.T + self.bias",
        "return grad_output @ self.weight, grad_output.T @ self.x, grad_output.sum(0)",
        "self.x = x; return np.maximum(x, 0)",
        "return grad_output * (self.x > 0)",
    ]
    solved = re.sub("raise NotImplementedError", lambda _: answers.pop(0), code_cells("hw1.ipynb"))
    space = {}
    exec(solved.replace("lab.practice", "card = lab.practice"), space)
    space["lab"].close()
    assert space["card"].score == 8


def test_the_commented_settings_are_valid(cli):
    cli("new", "hw1")
    text = Path("hw1.toml").read_text()
    Path("hw1.toml").write_text(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", text))
    assignment = load("hw1.toml")
    assert assignment.max_attempts == 5 and assignment.tasks[-1].manual


def test_a_solution_gives_the_exercises_and_the_conventions_that_it_needs(cli, lab):
    Path("solution.py").write_text(AVERAGED + LEAKY)
    assert "full marks: 10 / 10" in cli("new", "hw1", "--from", "solution.py")
    linear, relu, leaky = (task.exercise for task in load("hw1.toml").tasks)
    assert (linear.conventions, relu.conventions, leaky.slope) == ({"reduction": "mean"}, {}, 0.2)
    assert '# weight = "out_in"' in Path("hw1.toml").read_text()

    starter = code_cells("hw1.ipynb")
    assert "def relu_backward(grad, x):" in starter and "def __init__(self, n_in, n_out):" in starter
    assert "return" not in starter and "secret" not in starter
    assert_unwritten(lab)

    Path("hw1.toml").write_text(re.sub(r"(?m)^# (?=\w+ = \"\w+\"$)(?!id)", "", Path("hw1.toml").read_text()))
    assert lab.practice("hw1.toml", "solution.py").score == 10


def test_a_wrong_solution_is_explained_and_nothing_is_written(cli):
    Path("solution.py").write_text(WRONG)
    assert "grad_averaged" in cli("new", "hw1", "--from", "solution.py", status=1)
    assert not list(Path().glob("hw1.*"))


@pytest.mark.parametrize("existing", ["hw1.toml", "hw1.ipynb"])
def test_nothing_is_overwritten(cli, existing):
    Path(existing).write_text(RIGHT)
    assert "there already" in cli("new", "hw1", status=2)
    assert [path.read_text() for path in Path().glob("hw1.*")] == [RIGHT]


def test_a_malformed_stack_is_refused_before_anything_is_written(cli):
    assert "sizes in order" in cli("new", "hw1", "--stack", "4,relu", status=2)
    assert not list(Path().glob("hw1.*"))
