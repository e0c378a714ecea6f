"""An instructor and their students, through the commands and the SDK, on a real server."""

import csv
import json
import sys
import uuid
from datetime import datetime
from pathlib import Path

import pytest

import layerlab
import outside
from course.campus import Campus
from layerlab.course.work import write_work
from layerlab.v1.gradebook_pb2 import Member
from teach.answers import ASSIGNMENT, AVERAGED, ESSAY, RIGHT, WRONG, WRONG_SCORE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")

# It needs a package that is installed here, and that the sandbox does not offer.
BARRED = "import click\n" + RIGHT.replace("np.zeros(n_out)", "np.zeros(n_out) * bool(click)")


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    with Campus(tmp_path_factory.mktemp("campus")) as campus:
        campus.serve()
        yield campus


@pytest.fixture
def staff(campus):
    """The link of the instructor of a new course."""
    instructor = campus.new_course()
    instructor.GetCaller()  # waits for the server
    return campus.link(instructor)


@pytest.fixture
def start(cli, staff):
    """Publishes hw1, enrols two students and gives their links."""

    def start(policy="", more=""):
        Path("hw1.toml").write_text(ASSIGNMENT.format(policy=policy) + more)
        Path("roster.csv").write_text("Student ID;Name;Email\nada;Ada T;ada@example.edu\nbo;=陈博;\n", encoding="utf-8")
        Path("right.py").write_text(RIGHT)
        Path("wrong.py").write_text(WRONG)
        assert "revision 1" in cli("course", "publish", "hw1.toml", link=staff)
        cli("course", "roster", "roster.csv", link=staff)
        return [row["link"] for row in rows("links.csv")]

    return start


def rows(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def test_a_student_practises_submits_and_lists_attempts(cli, start):
    ada, _ = start("max_attempts = 2")
    practice = cli("submit", "--practice", "hw1", "wrong.py", link=ada, status=1)
    first = cli("submit", "hw1", "wrong.py", link=ada)
    for output in (practice, first):
        assert f"Score: {WRONG_SCORE} / 8" in output and "grad_averaged" in output
    assert "Attempt 1" in first and "Attempts left: 1" in first
    assert "Score: 8 / 8" in cli("submit", "hw1", "right.py", "--address", ada)
    assert "attempts" in cli("submit", "hw1", "right.py", link=ada, status=2)

    listed = cli("submit", "hw1", "--list", link=ada).splitlines()[1:]
    assert [line.split()[-3] for line in listed] == [str(WRONG_SCORE), "8"]
    assert "grad_averaged" in cli("course", "show", "hw1", "--attempt", 1, link=ada)


@pytest.mark.parametrize("code", [RIGHT, WRONG, AVERAGED, BARRED], ids=["right", "wrong", "averaged", "barred"])
def test_practice_and_marks_agree(start, code):
    ada, _ = start()
    Path("work.py").write_text(code)
    with layerlab.connect(ada) as lab:
        practice, marked = lab.practice("hw1", "work.py"), lab.submit("hw1", "work.py")
    assert [(mark.status, mark.score) for mark in practice.marks] == [(m.status, m.score) for m in marked.marks]
    assert (practice.score, practice.status) == (marked.score, marked.status)
    assert (practice.score == 8) == (code == RIGHT)


def test_a_notebook_goes_without_outputs_and_with_what_it_imports(cli, start, staff):
    ada, _ = start()
    outputs = [{"output_type": "stream", "name": "stdout", "text": "x" * (9 << 20)}]
    cell = {"cell_type": "code", "source": "from right import Linear, relu, relu_backward", "outputs": outputs}
    Path("hw1.ipynb").write_text(json.dumps({"cells": [cell], "nbformat": 4}))
    output = cli("submit", "hw1", "hw1.ipynb", link=ada)
    assert "Score: 8 / 8" in output and "Files sent: hw1.ipynb, right.py." in output

    assert "Score: 8 / 8" in cli("course", "show", "hw1", "ada", "--save", "saved", link=staff)
    assert sorted(path.name for path in Path("saved").iterdir()) == ["hw1.ipynb", "right.py"]


def test_a_written_answer_reaches_the_instructor(cli, start, staff):
    ada, _ = start(more=ESSAY)
    essay = f"Two linear layers are one. ![](data:image/png;base64,{'A' * (9 << 20)})"
    cells = [{"cell_type": "code", "source": RIGHT}, {"cell_type": "markdown", "source": [essay]}]
    Path("hw1.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    assert "8 / 10" in cli("submit", "hw1", "hw1.ipynb", link=ada)
    cli("course", "show", "hw1", "ada", "--save", "saved", link=staff)
    assert "Two linear layers are one." in Path("saved/hw1.ipynb").read_text()


@pytest.mark.slow
def test_the_form_skips_only_a_repeat_of_what_it_sent_last(start):
    outside.package("ipywidgets")
    ada, _ = start('counts = "last"')
    link, row, outcome = layerlab.notebook.hand_in("hw1").children
    link.value, row.children[0].value = ada, "hw1.ipynb"

    def press(text):
        Path("hw1.ipynb").write_text(text)
        row.children[1].click()

    for code, essay in [(RIGHT, ""), (RIGHT, ""), (WRONG, ""), (RIGHT, ""), (RIGHT, "I forgot this.")]:
        press(
            json.dumps({"cells": [{"cell_type": "code", "source": code}, {"cell_type": "markdown", "source": essay}]})
        )
    press('{"cells": [')
    assert "hw1.ipynb is truncated" in outcome.value
    with layerlab.connect(ada) as lab:
        assert [card.score for card in lab.attempts("hw1")] == [8, WRONG_SCORE, 8, 8]


def test_saved_files_stay_in_their_folder(tmp_path):
    write_work({"../up.py": b"", "/root.py": b"", "C:\\drive.py": b"", ".bashrc": b""}, tmp_path / "saved")
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(written) == 4
    assert all(path.is_relative_to(tmp_path / "saved") and path.name[0] != "." for path in written)


def test_held_back_feedback_is_said_to_be(cli, start):
    ada, _ = start('feedback = "none"\nfull_feedback = "2999-01-01 12:00 UTC"')
    output = cli("submit", "hw1", "wrong.py", link=ada)
    assert "held back until 2999" in output
    assert "grad_averaged" not in output and str(WRONG_SCORE) not in output
    Path("cut.ipynb").write_text('{"cells": [')
    assert "cut.ipynb is truncated" in cli("submit", "hw1", "cut.ipynb", link=ada)


def test_a_submission_that_is_not_waited_for_is_still_graded(start, staff):
    ada, _ = start()
    with layerlab.connect(ada) as student, layerlab.connect(staff) as instructor:
        assert student.submit("hw1", "right.py", timeout=0).status in ("queued", "graded")
        while not instructor.course.await_grades("hw1", ["ada"]):
            pass
        assert [card.score for card in student.attempts("hw1")] == [8]


def test_links_are_private_and_never_overwritten(cli, start, staff):
    _, bo = start()
    assert Path("links.csv").stat().st_mode & 0o077 == 0
    assert rows("links.csv")[1]["name"] == "'=陈博"
    Path("roster.csv").write_text("id\nada\ncy\n")
    assert "--out" in cli("course", "roster", "roster.csv", link=staff, status=2)
    cli("course", "roster", "roster.csv", "--out", "more.csv", link=staff)
    assert [row["student"] for row in rows("more.csv")] == ["cy"]

    new = cli("course", "reissue", "bo", link=staff).strip()
    cli("course", "assignments", link=bo, status=2)
    assert "hw1" in cli("course", "--address", new, "assignments")
    helper = cli("course", "add-staff", "tom", link=staff).strip()
    assert "ada@example.edu" in cli("course", "members", link=helper)
    cli("course", "members", link=new, status=2)


def test_an_extension_opens_a_closed_assignment(cli, start, staff):
    ada, _ = start('due = "2020-01-01 12:00 UTC"\ncutoff = "due"')
    cli("submit", "hw1", "right.py", link=ada, status=2)
    assert "no time zone" in cli("course", "extend", "hw1", "ada", "--due", "2999-01-01 12:00", link=staff, status=2)
    with layerlab.connect(staff) as lab, pytest.raises(layerlab.Error, match="no time zone"):
        lab.course.extend("hw1", "ada", datetime(2999, 1, 1))
    cli("course", "extend", "hw1", "ada", "--due", "2999-01-01 12:00 Asia/Shanghai", "--reason", "ill", link=staff)
    assert "Score: 8 / 8" in cli("submit", "hw1", "right.py", link=ada)
    assert "ill" in cli("course", "history", "--student", "ada", link=staff)


def test_revise_regrade_mark_and_export(cli, start, staff):
    ada, bo = start(more=ESSAY)
    Path("averaged.py").write_text(AVERAGED)
    assert "not final" in cli("submit", "hw1", "averaged.py", link=ada)
    cli("submit", "hw1", "wrong.py", link=bo)
    cli("course", "override", "hw1", "bo", 5, "--exercise", "linear", link=staff, status=2)  # it needs a reason
    cli("course", "override", "hw1", "bo", 5, "--exercise", "linear", "--reason", "on paper", link=staff)

    Path("hw1.toml").write_text(Path("hw1.toml").read_text().replace("points = 6", 'points = 6\nreduction = "mean"'))
    assert "regrade hw1" in cli("course", "publish", "hw1.toml", link=staff)
    changes = [line.split() for line in cli("course", "regrade", "hw1", link=staff).splitlines()]
    assert ["ada", "1", "linear", "3.3", "6"] in changes
    assert "awaiting marks  8 so far" in cli("course", "grades", "hw1", link=staff)

    Path("marks.csv").write_text('student,essay\nada@example.edu,"1,5"\nbo,2\n')
    assert "changed: 2" in cli("course", "marks", "hw1", "marks.csv", link=staff)
    Path("canvas.csv").write_text(
        'Student,ID,SIS Login ID,Section,HW1 (55)\n    Points Possible,,,,10.00\n"T, Ada",481,ada,A,\n'
    )
    cli("course", "export", "hw1", "--out", "out", "--sheet", "canvas.csv", link=staff)
    assert {row["student"]: row["score"] for row in rows("out/grades.csv")} == {"ada": "9.5", "bo": "9"}
    assert rows("out/upload.csv")[1]["HW1 (55)"] == "9.50"
    assert "on paper" in cli("course", "show", "hw1", link=bo)


def test_deleting_a_student_asks_first(cli, start, staff):
    ada, _ = start()
    cli("submit", "hw1", "right.py", link=ada)
    cli("course", "delete", "ada", link=staff, typed="n\n", status=1)
    assert "ada" in cli("course", "attempts", "hw1", link=staff)
    assert "removed: 1" in cli("course", "delete", "ada", "--yes", link=staff)
    assert "ada" not in cli("course", "grades", "hw1", link=staff)


def test_lists_run_past_one_page(staff):
    names = {uuid.uuid4().hex for _ in range(450)}
    with layerlab.connect(staff) as lab:
        assert len(lab.course.enroll(Member(id=name) for name in names)) == 450
        assert {member.id for member in lab.course.members()} == names | {"teacher"}


def test_the_commands_want_a_link_and_code(cli, start):
    ada, _ = start()
    assert "LAYERLAB_ADDRESS" in cli("submit", "hw1", "right.py", status=2)
    assert "LAYERLAB_ADDRESS" in cli("course", "grades", "hw1", status=2)
    assert "not a .py or .ipynb" in cli("submit", "hw1", "roster.csv", link=ada, status=2)
    assert "None yet" in cli("submit", "hw1", "--list", link=ada)
