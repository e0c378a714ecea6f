import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import outside
from layerlab.assignment import load
from layerlab.lms.gradescope import results
from layerlab.lms.gradescope.archive import write_autograder
from teach.answers import ASSIGNMENT, ESSAY, RIGHT, WRONG, WRONG_SCORE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")

# The fields of results.json, as Gradescope documents them.
TOP = {"score", "tests", "execution_time", "output", "output_format", "test_output_format", "test_name_format"}
TOP |= {"visibility", "stdout_visibility", "extra_data", "leaderboard"}
PER_TEST = {"score", "max_score", "status", "name", "name_format", "number", "output", "output_format", "tags"}
PER_TEST |= {"visibility", "extra_data"}
VISIBILITIES = {"visible", "after_due_date", "after_published", "hidden"}

DUE = "2027-02-12T23:59:00.000000-05:00"
HELD = 'due = "2027-02-12 23:59 -05:00"\nfull_feedback = "due"\nfeedback = '


class Autograder:
    """The documented folder layout, and one student's submissions to it."""

    def __init__(self, root, policy=""):
        self.root, self.previous = root, []
        (root / "hw1.toml").write_text(ASSIGNMENT.format(policy=policy) + ESSAY)
        assert write_autograder(load(root / "hw1.toml"), root / "autograder.zip") == 8
        zipfile.ZipFile(root / "autograder.zip").extractall(root / "source")
        (root / "submission").mkdir()

    def submit(self, code, at="2027-02-11T21:04:09.120000-05:00", user=(), run=results.run):
        (self.root / "submission" / "hw1.py").write_text(code)
        metadata = {
            "created_at": at,
            "assignment": {"title": "HW1", "total_points": "10.0", "due_date": DUE, "late_due_date": None},
            "users": [{"id": 9001, "name": "Mira Okafor", **dict(user)}],
            "previous_submissions": self.previous,
        }
        (self.root / "submission_metadata.json").write_text(json.dumps(metadata))
        run(self.root)
        written = json.loads((self.root / "results" / "results.json").read_text())

        assert written.keys() <= TOP and isinstance(written["score"], int | float)
        assert written["stdout_visibility"] == "hidden"
        for test in written["tests"]:
            assert test.keys() <= PER_TEST and test["visibility"] in VISIBILITIES
            assert isinstance(test.get("number", ""), str)
            assert "score" in test or test["status"] in ("passed", "failed")
        time = f"2027-02-10T09:{len(self.previous):02}:00.000000-05:00"
        self.previous = [one | {"results": {}} for one in self.previous]
        self.previous.append({"submission_time": time, "score": str(written["score"]), "results": written})
        return written


def seen(written, *visibilities):
    return json.dumps([written["output"], *(test for test in written["tests"] if test["visibility"] in visibilities)])


@pytest.mark.slow
def test_attempts_are_limited_and_the_best_counts(tmp_path):
    autograder = Autograder(tmp_path, "max_attempts = 2")
    first = autograder.submit(WRONG)
    assert first["score"] == WRONG_SCORE and "Attempts left: 1" in first["output"]

    unreadable = autograder.submit("\0\0\0")
    assert unreadable["score"] == WRONG_SCORE and "Attempts left: 1" in unreadable["output"]
    assert "linear (needs review)" in seen(unreadable, "visible")
    assert not any("score" in test for test in unreadable["tests"])

    assert "Attempts left: 1" in autograder.submit("import numpy")["output"]

    worse = autograder.submit(WRONG.replace("(x > 0)", "(x < 0)"))
    assert worse["score"] == WRONG_SCORE and "Attempts left: 0" in worse["output"]
    refused = autograder.submit(RIGHT)
    assert refused["score"] == WRONG_SCORE and "not graded" in refused["output"]


@pytest.mark.slow
@pytest.mark.parametrize(("scores", "left"), [([0, 0, 6, 6], 2), ([2, 2, 7, 7], 1)])
def test_an_autograder_error_never_costs_an_attempt(tmp_path, scores, left):
    """After one, Gradescope gives no earlier results, and a score that stayed may be of work that needed review."""
    autograder = Autograder(tmp_path, "max_attempts = 3")
    autograder.previous = [
        {"submission_time": f"2027-02-09T10:0{minute}:00-05:00", "score": score, "autograder_error": score is None}
        for minute, score in enumerate([*scores, None])
    ]
    written = autograder.submit(WRONG.replace("(x > 0)", "(x < 0)"))
    assert f"Attempts left: {left}" in written["output"] and written["score"] == scores[-1]


@pytest.mark.slow
def test_lateness_is_by_gradescope_s_dates(tmp_path):
    autograder = Autograder(tmp_path, 'due = "2020-01-01 00:00 UTC"\nlate_penalty = "25%"\ncounts = "last"')
    late, extended = "2027-02-14T08:00:00.000000-05:00", {"assignment": {"due_date": "2027-02-15T23:59:00-05:00"}}
    assert autograder.submit(RIGHT, late, extended)["score"] == 8
    penalised = autograder.submit(RIGHT, late)
    assert penalised["score"] == 4 and "cost 50%" in seen(penalised, "visible")


@pytest.mark.slow
@pytest.mark.parametrize(("level", "shown"), [("parts", 2), ("score", 1), ("none", 0)])
def test_held_back_feedback_waits_for_the_due_date(tmp_path, level, shown):
    written = Autograder(tmp_path, f'{HELD}"{level}"').submit(WRONG)
    secrets = ["4.65", "grad_bias", "grad_averaged"]
    assert [secret for secret in secrets if secret in seen(written, "visible")] == secrets[:shown]
    assert all(secret in seen(written, "visible", "after_due_date") for secret in secrets)
    assert "holding back" in written["output"]


def test_a_submission_is_scored(tmp_path):
    written = Autograder(tmp_path).submit(WRONG)
    scores = [(test["name"], test["score"], test["max_score"]) for test in written["tests"]]
    assert (written["score"], scores) == (WRONG_SCORE, [("linear", 4.65, 6), ("relu", 2, 2)])
    assert "grad_averaged" in seen(written, "visible")


def test_a_fault_in_the_assignment_shows_when_the_zip_is_built(cli):
    Path("hw1.toml").write_text(ASSIGNMENT.format(policy="") + "weights = { outptu = 1 }")
    assert "outptu" in cli("gradescope", "hw1.toml", status=2)
    assert not list(Path().glob("*.zip"))


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_scripts_from_python_3_10(tmp_path):
    """setup.sh really fetches a Python and installs the wheel, as it does on Gradescope's Ubuntu 22.04."""
    old = tmp_path / "system"
    command = [outside.program("python3.10"), "-m", "venv", old]
    if subprocess.run(command, env=os.environ | {"PYENV_VERSION": "3.10"}).returncode:
        outside.lacking("python3.10 does not run")
    root = tmp_path / "autograder"
    root.mkdir()
    autograder = Autograder(root)
    with zipfile.ZipFile(root / "autograder.zip") as archive:
        assert all(archive.getinfo(name).external_attr >> 16 & 0o111 for name in ("setup.sh", "run_autograder"))
    environment = os.environ | {"PATH": f"{old / 'bin'}:/usr/bin:/bin", "AUTOGRADER_ROOT": str(root)}
    subprocess.run(["bash", root / "source" / "setup.sh"], env=environment, check=True)
    assert subprocess.check_output(["python3", "--version"], env=environment).startswith(b"Python 3.10")

    shutil.copy(root / "source" / "run_autograder", root)
    (root / "run_autograder").chmod(0o755)

    def run(root):
        subprocess.run(["./run_autograder"], cwd=root, env=environment, check=True)

    assert autograder.submit(WRONG, run=run)["score"] == WRONG_SCORE
    if os.geteuid() == 0:  # as on Gradescope, whose kernel may have no Landlock
        environment["LAYERLAB_SANDBOX"] = "chroot"
    uses_scipy = "from scipy.special import expit\n" + RIGHT.replace("(x > 0)", "(expit(0) * x > 0)")
    assert autograder.submit(uses_scipy, run=run)["score"] == 8

    # That layerlab was installed from a wheel, and can build an autograder in its turn.
    subprocess.run([root / "python/bin/layerlab", "gradescope", "hw1.toml", "--out", "again.zip"], cwd=root, check=True)
    zipfile.ZipFile(root / "again.zip").extractall(root / "again")
    first, again = (zipfile.ZipFile(next((root / folder).glob("*.whl"))) for folder in ("source", "again"))
    assert {one.filename: one.CRC for one in again.infolist()} == {one.filename: one.CRC for one in first.infolist()}
    shutil.rmtree(root / "python")
