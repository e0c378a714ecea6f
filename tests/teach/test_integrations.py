"""The examples, run by the real tools on a right answer and a wrong one."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import outside

EXAMPLES = Path(__file__).parents[2] / "examples" / "integrations"
RIGHT, WRONG = "grad_output * self.y * (1 - self.y)", "self.y * (1 - self.y)"
MISTAKE = "upstream_ignored"


@pytest.fixture
def run(tmp_path):
    # The kernel that the tools start must be this Python, whatever kernels the user has installed.
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "JUPYTER_DATA_DIR": str(tmp_path / "jupyter"),
    }

    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, "-m", *arguments], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def copy(example, folder):
    shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)


def answer(handout, destination, backward):
    notebook = json.loads(handout.read_text(encoding="utf-8"))
    [cell] = [cell for cell in notebook["cells"] if "class Sigmoid" in "".join(cell["source"])]
    assert RIGHT not in "".join(cell["source"])
    cell["source"] = (EXAMPLES / "pytest" / "layers.py").read_text().replace(RIGHT, backward)
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_text(json.dumps(notebook))


@pytest.mark.slow
def test_pytest(run, tmp_path):
    copy("pytest", tmp_path)
    assert "1 passed" in run("pytest")
    layers = tmp_path / "layers.py"
    layers.write_text(layers.read_text().replace(RIGHT, WRONG))
    assert MISTAKE in run("pytest", status=1)


@pytest.mark.slow
def test_nbgrader(run, tmp_path):
    outside.package("nbgrader")
    copy("nbgrader", tmp_path)
    run("nbgrader", "generate_assignment", "hw1")
    for student, backward in {"right": RIGHT, "wrong": WRONG}.items():
        answer(tmp_path / "release/hw1/hw1.ipynb", tmp_path / f"submitted/{student}/hw1/hw1.ipynb", backward)
    run("nbgrader", "autograde", "hw1")
    run("nbgrader", "export")

    rows = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert {row["student_id"]: float(row["score"]) for row in rows} == {"right": 2, "wrong": 0}
    assert MISTAKE in (tmp_path / "autograded/wrong/hw1/hw1.ipynb").read_text(encoding="utf-8")


@pytest.mark.slow
def test_otter(run, tmp_path):
    outside.package("otter")
    copy("otter", tmp_path)
    run("otter", "assign", "hw1.ipynb", "dist", "--no-run-tests")
    [autograder] = (tmp_path / "dist/autograder").glob("*.zip")
    results = {}
    for student, backward in {"right": RIGHT, "wrong": WRONG}.items():
        answer(tmp_path / "dist/student/hw1.ipynb", tmp_path / student / "hw1.ipynb", backward)
        run("otter", "run", "--autograder", autograder, "--output-dir", student, f"{student}/hw1.ipynb")
        tests = json.loads((tmp_path / student / "results.json").read_text())["tests"]
        [results[student]] = [test for test in tests if test["name"] == "sigmoid"]

    assert {student: test["score"] for student, test in results.items()} == {"right": 2, "wrong": 0}
    assert MISTAKE in results["wrong"]["output"]
