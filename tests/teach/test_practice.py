"""Practice from an assignment file, with no course."""

from pathlib import Path

import pytest

import layerlab
import outside
from layerlab.v1.assignment_pb2 import MARK_STATUS_MISSING, MARK_STATUS_NEEDS_REVIEW
from teach.answers import ASSIGNMENT, ESSAY, RIGHT, WRONG, WRONG_SCORE


@pytest.fixture
def assignment(tmp_path):
    (tmp_path / "hw1.toml").write_text(ASSIGNMENT.format(policy="") + ESSAY)
    return tmp_path / "hw1.toml"


def defined(source, *names):
    space = {"__name__": "__main__"}
    exec(source, space)
    return [space[name] for name in names]


def test_live_objects_get_a_score_that_shows_in_a_notebook(lab, assignment):
    card = lab.practice(assignment, *defined(WRONG, "Linear", "relu", "relu_backward"))
    assert (card.score, card.max_score) == (WRONG_SCORE, 8)
    assert [finding.mistake for finding in card.report.findings] == ["grad_averaged"]
    assert "nothing was handed in" in repr(card)
    assert f"{WRONG_SCORE} / 8" in card._repr_html_()


def test_an_exercise_that_was_left_out_is_missing_and_the_score_is_not_final(lab, assignment):
    card = lab.practice(str(assignment), *defined(RIGHT, "Linear"))
    assert (card.score, card.result.subtotal, card.marks[1].status) == (None, 6, MARK_STATUS_MISSING)


def test_running_out_of_memory_leaves_one_exercise_without_a_verdict(cli, assignment):
    greedy = "\ndef relu(x): return np.broadcast_to(0.0, 2**58)"  # it takes no room until the harness copies it
    Path("work.py").write_text(RIGHT + greedy)
    shown = cli("submit", "--practice", assignment, "work.py", status=1)
    assert "The memory ran out" in shown
    assert "6 / 6" in shown


@pytest.mark.slow
def test_live_objects_keep_to_the_import_rules(lab, assignment):
    outside.package("torch")
    source = "import torch\nclass ReLU(torch.nn.Module):\n    def forward(self, x):\n        return x.clamp(min=0)"
    card = lab.practice(assignment, *defined(source, "ReLU"))
    assert card.marks[1].status == MARK_STATUS_NEEDS_REVIEW
    assert "uses torch" in card.text()


def test_the_command_takes_a_file_and_a_folder(cli, assignment):
    Path("work").mkdir()
    Path("work/layers.py").write_text(RIGHT)
    assert "Score: 8 / 8" in cli("submit", "--practice", assignment, "work")
    assert "--practice" in cli("submit", assignment, "work", status=2)


@pytest.mark.parametrize(("work", "words"), [((), "Name the scripts"), (("absent.py",), "no file 'absent.py'")])
def test_work_that_is_not_there_is_refused(lab, assignment, work, words):
    with pytest.raises(layerlab.Error, match=words):
        lab.practice(assignment, *work)
