import csv
import os
import re
import shutil
from pathlib import Path

import pytest
from benchmarks.classroom import MESSES, write_class, zipped

from course.campus import Campus
from grading.running import grade, misgraded, needs_sandbox, rows

pytestmark = needs_sandbox

SAMPLE = Path(__file__).parents[2] / "examples" / "class"
RIGHT = (SAMPLE / "submissions" / "ada_tensor.py").read_bytes()
SIGMOID = '[[exercise]]\nlayer = "sigmoid"\npoints = 6\n'
ESSAY = '[[exercise]]\nid = "essay"\nmanual = true\npoints = 4\n'


def scores(out):
    return {student: row["score"] or row["status"] for student, row in rows(out).items()}


def test_the_sample_class_and_what_a_second_run_regrades(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    assignment, source, out = tmp_path / "hw1.toml", tmp_path / "submissions", tmp_path / "submissions" / "results"
    first = grade(assignment, source, out, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    expected = {
        "ada_tensor": "10",
        "bo_vector": "8.65",
        "chidi_matrix": "10",
        "dara_scalar": "6.65",
        "emre_kernel": "8.2",
        "fen_epoch": "incomplete",
        "gita_logit": "needs review",
        "张量": "9.1",
    }
    assert scores(out) == expected
    assert "8 students: 6 graded" in first.stdout
    assert re.search(r"Incomplete: fen_epoch\n.*again with --missing-as-zero(?s:.*)add --sheet", first.stdout)
    assert "truncated" in rows(out)["gita_logit"]["notes"]
    assert "grad_averaged" in (out / rows(out)["bo_vector"]["feedback"]).read_text("utf-8")

    (source / "emre_kernel.py").write_bytes(RIGHT)
    (source / "dara_scalar.py").unlink()
    del expected["dara_scalar"]
    assert "Reused 6 results" in grade(assignment, source, out, "--missing-as-zero").stdout
    assert scores(out) == expected | {"emre_kernel": "10", "fen_epoch": "8"}
    assert {page.stem for page in (out / "feedback").iterdir()} == set(expected)


def test_canvas_from_download_to_upload_with_manual_marks(tmp_path):
    (tmp_path / "hw1.toml").write_text(
        f'id = "hw1"\ndue = "2020-01-01 12:00 UTC"\nlate_penalty = 0.1\n{SIGMOID}{ESSAY}'
    )
    download = {
        "okaformira_48213_9917734_hw1.py": RIGHT,
        "okaformira_48213_9917001_zeroth.py": RIGHT.replace(b"np.exp(-x)", b"np.exp(x)"),
        "lindqvisttove_LATE_48290_9918001_hw1-1.py": RIGHT,
        "chenbo_48400_9918002_hw1.py": RIGHT,
        "tensorada_48401_9918003_scratch.py": b"import numpy",
        "tensorada_48401_9918004_rest.rar": b"Rar!",
    }
    (tmp_path / "class.zip").write_bytes(zipped(download))
    (tmp_path / "sheet.csv").write_text(
        "Student,ID,SIS Login ID,Section,HW1 Layers (55120)\nPoints Possible,,,,10\n"
        '"Okafor, Mira",48213,mokafor,A,1\n=Tove,48290,tlindq,A,\nBo,48400,bchen,A,\nAda,48401,atensor,A,2\n'
    )
    (tmp_path / "marks.csv").write_text("Student;Essay\nmokafor;3,5\ntlindq;4\n")
    out = tmp_path / "out"
    (tmp_path / "roster.csv").write_text("Student number,Login\n1001,mokafor\n1002,tlindq\n1003,bchen\n1004,atensor\n")
    options = [part for name in ("sheet", "marks", "roster") for part in (f"--{name}", tmp_path / f"{name}.csv")]
    done = grade(tmp_path / "hw1.toml", tmp_path / "class.zip", out, *options)

    assert scores(out) == {"48213": "9.5", "48290": "10", "48400": "awaiting marks", "48401": "needs review"}
    assert [rows(out)["48290"][column] for column in ("name", "late", "penalty")] == ["'=Tove", "yes", ""]
    assert "zeroth.py" in (out / "feedback" / "48213.html").read_text("utf-8")
    assert "rest.rar" in rows(out)["48401"]["notes"]
    upload = list(csv.reader((out / "upload.csv").read_text().splitlines()))
    assert [row[-1] for row in upload[2:]] == ["9.50", "10.00", "", "2"]
    assert "Okafor, Mira (48213): was 1, now 9.50" in done.stdout
    assert re.search(r"for 2, so upload.csv has none.*\nAwaiting marks: Bo.*\n.*--marks.*student,essay", done.stdout)


def test_a_draft_beside_a_file_that_cannot_be_read_is_not_final(tmp_path):
    (tmp_path / "hw1.toml").write_text(f'id = "hw1"\n{SIGMOID}')
    draft, cut = RIGHT.replace(b"np.exp(-x)", b"np.exp(x)"), b'{"cells": [{"cell_type": "code", "source": "cla'
    download = {f"{who}/final.ipynb": cut for who in ("cut", "right", "settled")}
    download |= {"cut/hw1.py": draft, "right/hw1.py": RIGHT, "settled/hw1.py": draft}
    download |= {"rar/hw1.py": draft, "rar/final.rar": b"Rar!", "wrong/hw1.py": draft, "wrong/Untitled.ipynb": b""}
    (tmp_path / "class.zip").write_bytes(zipped(download))
    (tmp_path / "marks.csv").write_text("student,sigmoid override,reason\nsettled,5,<Seen> on paper\n")
    out = tmp_path / "out"
    grade(tmp_path / "hw1.toml", tmp_path / "class.zip", out, "--marks", tmp_path / "marks.csv")
    assert scores(out) == {"cut": "needs review", "rar": "needs review", "right": "6", "settled": "5", "wrong": "2.7"}
    assert "final.ipynb is truncated" in rows(out)["cut"]["notes"]
    assert "marked sigmoid. &lt;Seen&gt; on paper" in (out / "feedback" / "settled.html").read_text("utf-8")


@pytest.mark.slow
def test_a_time_from_the_lms_is_penalised(tmp_path):
    assignment = tmp_path / "hw1.toml"
    assignment.write_text(f'id = "hw1"\ndue = "2027-02-12 23:59 America/New_York"\nlate_penalty = 0.1\n{SIGMOID}')
    times = {"early": "2027-02-12-23-58-00", "late": "2027-02-14-01-00-00"}
    (tmp_path / "bb.zip").write_bytes(zipped({f"HW1_{who}_attempt_{t}_hw1.py": RIGHT for who, t in times.items()}))
    assert "lateness: late: 20%" in grade(assignment, tmp_path / "bb.zip", tmp_path / "bb").stdout
    assert scores(tmp_path / "bb") == {"early": "6", "late": "4.8"}
    assert rows(tmp_path / "bb")["late"]["late"] == "1 d 1 h 1 min"

    (tmp_path / "moodle.zip").write_bytes(zipped({"Bo Chen_58_assignsubmission_file/hw1.py": RIGHT}))
    (tmp_path / "sheet.csv").write_text("Identifier,Status,Grade,Maximum Grade\nParticipant 58,Sent - 5 mins late,,100")
    grade(assignment, tmp_path / "moodle.zip", tmp_path / "moodle", "--sheet", tmp_path / "sheet.csv", "--scale")
    assert (tmp_path / "moodle" / "upload.csv").read_text().endswith(",90.00,100\n")


@pytest.mark.slow
def test_every_kind_of_mess_and_a_changed_assignment(tmp_path):
    expected = write_class(tmp_path, len(MESSES), seed=1, messy=1)
    arguments = tmp_path / "hw1.toml", tmp_path / "submissions", tmp_path / "out"
    grade(*arguments)
    assert misgraded(tmp_path / "out", expected) == {}

    arguments[0].write_text(arguments[0].read_text().replace("points = 4", "points = 8"))
    assert "Reused" not in grade(*arguments).stdout
    for deserved in expected.values():
        if deserved.scores:
            deserved.scores["linear"] *= 2
    assert misgraded(tmp_path / "out", expected) == {}


def test_files_that_are_not_ours_are_never_replaced(tmp_path):
    (tmp_path / "grades.csv").write_text("student,total override\n")
    arguments = SAMPLE / "hw1.toml", SAMPLE / "submissions", tmp_path
    assert "not written by layerlab" in grade(*arguments, code=2).stderr
    (tmp_path / ".layerlab").mkdir()
    assert "Use a copy" in grade(*arguments, "--marks", tmp_path / "grades.csv", code=2).stderr
    assert (tmp_path / "grades.csv").read_text() == "student,total override\n"


def test_a_remote_server_grades_but_a_live_assignment_is_left_alone(tmp_path):
    with Campus(tmp_path) as campus:
        campus.serve()
        teacher = campus.new_course()
        [student] = teacher.enrol("ada")
        env = os.environ | {"LAYERLAB_ADDRESS": f"127.0.0.1:{campus.port}", "LAYERLAB_TOKEN": teacher.token}
        arguments = SAMPLE / "hw1.toml", SAMPLE / "submissions", tmp_path / "out"
        grade(*arguments, env=env)
        assert scores(tmp_path / "out")["bo_vector"] == "8.65"
        assert teacher.result("bo_vector").score == pytest.approx(8.65)

        student.submit(RIGHT)
        assert "Students have submitted" in grade(*arguments, env=env, code=2).stderr
