"""examples/first-assignment, as its README says and as a student would fill it in."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "first-assignment"


def filled_in(solution):
    """The starter notebook, with each class in place of its template."""
    classes = {found[1]: found[0] for found in re.finditer(r"(?m)^class (\w+):\n(?:(?: .*)?\n)*", solution)}
    notebook = json.loads((EXAMPLE / "hw1.ipynb").read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if name := re.match(r"class (\w+):", source):
            cell["source"] = classes[name[1]]
        elif source == "import numpy as np":
            cell["source"] = source + "\nfrom scipy.special import erf"
    return notebook


def grades():
    rows = csv.DictReader(Path("results/grades.csv").read_text(encoding="utf-8-sig").splitlines())
    return {row["student"]: (row["status"], row["score"], row["subtotal"]) for row in rows}


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")
@pytest.mark.slow
def test_it_is_graded_end_to_end(cli):
    Path("class").mkdir()
    for name in ("solution.py", "hw1.ipynb"):
        shutil.copy(EXAMPLE / name, "class")
    Path("class/ada.ipynb").write_text(json.dumps(filled_in((EXAMPLE / "solution.py").read_text())))

    cli("grade", EXAMPLE / "hw1.toml", "class", "--out", "results")
    waiting = ("awaiting marks", "", "24")
    assert grades() == {"solution": waiting, "ada": waiting, "hw1": ("awaiting marks", "", "0")}
    cli("grade", EXAMPLE / "hw1.toml", "class", "--out", "results", "--marks", EXAMPLE / "marks.csv")
    assert grades() == {"solution": ("graded", "30", "30"), "ada": waiting, "hw1": ("graded", "0", "0")}


def test_the_notebook_gives_a_practice_score(monkeypatch):
    monkeypatch.chdir(EXAMPLE)
    cells = filled_in((EXAMPLE / "solution.py").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    space = {"__name__": "__main__"}
    exec(code.replace("lab.practice", "card = lab.practice"), space)
    space["lab"].close()
    assert (space["card"].score, space["card"].max_score) == (24, 24), space["card"]
