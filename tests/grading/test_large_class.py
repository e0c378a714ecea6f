import re
import signal
import subprocess
import time

import pytest
from benchmarks.classroom import write_class

from grading.running import command, grade, misgraded, needs_sandbox, rows

pytestmark = [needs_sandbox, pytest.mark.slow]


def test_a_thousand_varied_notebooks_get_what_they_deserve(tmp_path):
    expected = write_class(tmp_path, 1000, messy=0.05)
    out = tmp_path / "out"
    grade(tmp_path / "hw1.toml", tmp_path / "submissions", out)
    assert misgraded(out, expected) == {}
    for student, row in rows(out).items():
        page = (out / row["feedback"]).read_text("utf-8")
        assert all(mistake in page for mistake in expected[student].mistakes), student
        assert row["notes"] or row["status"] != "needs review"


def test_after_ctrl_c_and_sigkill_the_same_command_carries_on(tmp_path):
    expected = write_class(tmp_path, 400, seed=2, messy=0)
    out = tmp_path / "out"
    arguments = tmp_path / "hw1.toml", tmp_path / "submissions", out

    def saved():
        return len(list(out.glob("feedback/*.html")))

    for stop, code in [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]:
        before, deadline = saved(), time.monotonic() + 120
        with subprocess.Popen(
            command(*arguments),
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        ) as process:
            while saved() == before:
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.005)
            process.send_signal(stop)
            said = process.stderr.read()
        assert process.returncode == code
        assert "Traceback" not in said and ("carry on" in said) == (stop == signal.SIGINT)
        assert not (out / "grades.csv").exists()

    before = saved()
    assert int(re.search(r"Reused (\d+)", grade(*arguments).stdout)[1]) >= before
    assert misgraded(out, expected) == {}
