"""Choosing a mode, refusing where none works, and what happens when processes die."""

import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import outside
from layerlab.v1.assignment_pb2 import SourceFile
from layerlab_server.errors import Refusal
from layerlab_server.worker.grader import Grader, GradingFailed
from layerlab_server.worker.sandbox import jail, proof
from learner_code import RELU
from sandbox import elsewhere
from sandbox.class_work import grade, relu_that_first, score, task
from sandbox.elsewhere import LANDLOCK_CALLS, descendants
from servers import until

JAILERS = ["sys_chroot", "setuid", "setgid", "kill"]

pytestmark = pytest.mark.usefixtures("grader")  # skips where nothing can be graded


def root_with(capabilities):
    bounds = ",".join(["-all", *(f"+{name}" for name in capabilities)])
    return [outside.program("setpriv"), f"--bounding-set={bounds}", "--no-new-privs", sys.executable]


def family(remote):
    """The launcher, the examiner, the fork server and the spare sandbox, once that is confined."""

    def settled():
        found = [status for status in descendants(remote.process.pid) if not is_gone(status)]
        return len(found) == 4 and found[3]["Seccomp_filters"] > found[2]["Seccomp_filters"] and found

    return until(settled)


def is_gone(status):
    try:
        return Path(f"/proc/{status['Pid']}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return True


@pytest.mark.parametrize("mode", ["off", "none"])
def test_no_mode_turns_the_sandbox_off(mode, monkeypatch):
    monkeypatch.setenv("LAYERLAB_SANDBOX", mode)
    with pytest.raises(Refusal, match="must be one of landlock"), Grader(1):
        pass


def test_other_systems_are_told_what_to_do(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Refusal, match=r"needs Linux.*Docker Compose") as refusal, Grader():
        pass
    assert refusal.value.code == "FAILED_PRECONDITION"


def test_the_proof_notices_a_process_that_is_not_confined(tmp_path):
    (canary := tmp_path / "canary").touch()
    trial = f"import {proof.__name__} as proof; print(proof._faults({str(canary)!r}, {os.getpid()}, 1))"
    assert subprocess.check_output([sys.executable, "-c", trial]).count(b"could ") == 9


@pytest.mark.slow
def test_without_landlock_root_needs_four_capabilities_and_leaves_no_jail(root, tmp_path):
    with elsewhere.grader(root_with(JAILERS), LANDLOCK_CALLS, env={**os.environ, "TMPDIR": str(tmp_path)}) as remote:
        assert remote.mode == "chroot"
        assert score(*grade(remote, RELU, "relu")) == 10
        sandbox = family(remote)[-1]
        assert set(sandbox["Uid"].split()) == set(sandbox["Gid"].split()) == {str(jail.UID)}
        assert int(sandbox["CapPrm"], 16) == 0
        remote.process.kill()
        until(lambda: not list(tmp_path.iterdir()))


@pytest.mark.slow
@pytest.mark.parametrize("lacking", JAILERS)
def test_with_one_fewer_grading_is_refused(root, lacking):
    python = root_with(name for name in JAILERS if name != lacking)
    with pytest.raises(Refusal, match="cannot be isolated"), elsewhere.grader(python, LANDLOCK_CALLS):
        pass


@pytest.mark.slow
def test_with_landlock_root_needs_no_capability(root):
    with elsewhere.grader(root_with([])) as remote:
        assert score(*grade(remote, RELU, "relu")) == 10


@pytest.mark.slow
def test_without_landlock_an_ordinary_user_is_refused(ordinary_user):
    with pytest.raises(Refusal, match=r"only root.*Compose"), elsewhere.grader(lacking=LANDLOCK_CALLS, **ordinary_user):
        pass


@pytest.mark.slow
def test_any_of_its_processes_may_be_killed_without_changing_a_mark():
    with elsewhere.grader() as remote:
        assert int(family(remote)[-1]["CapPrm"], 16) == 0
        for generation in (3, 2, 1, 0):
            processes = family(remote)
            os.kill(int(processes[generation]["Pid"]), signal.SIGKILL)
            until(lambda doomed=processes[generation:]: all(map(is_gone, doomed)))
            assert score(*grade(remote, RELU, "relu")) == 10


def memory_of(pid):
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for start, end in re.findall(r"(?m)^(\w+)-(\w+) rw", Path(f"/proc/{pid}/maps").read_text()):
            yield os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))


def test_the_fork_server_holds_no_secret_seed_submission_or_answer():
    seed = 0x1122334455667788
    with elsewhere.grader(env={**os.environ, "LAYERLAB_TOKEN": "the-operators-token"}) as remote:
        assert score(*grade(remote, RELU + "# a classmate's work", "relu", seed=seed)) == 10
        memory = b"".join(memory_of(family(remote)[2]["Pid"]))
    assert b"layerlab_server.worker.sandbox.guest" in memory
    absent = b"the-operators-token", b"a classmate's work", b"%d" % seed, seed.to_bytes(8, "little"), b"_server.core"
    assert [text for text in absent if text in memory] == []


def test_nothing_outlives_a_worker_that_is_killed_in_an_endless_loop():
    with elsewhere.grader() as remote:
        processes = family(remote)
        remote.send([task("relu")], [SourceFile(path="a.py", content=relu_that_first("while True: pass").encode())], 1)
        until(lambda: len(descendants(remote.process.pid)) == 5)
        remote.process.kill()
        until(lambda: all(map(is_gone, processes)))


def test_closing_fails_the_calls_in_progress():
    with ThreadPoolExecutor() as pool:
        with Grader(1) as grader:
            calls = [pool.submit(grade, grader, relu_that_first("import time; time.sleep(99)"), "relu") for _ in "abc"]
            until(lambda: all(call.running() for call in calls))
        for call in calls:
            assert isinstance(call.exception(), GradingFailed)
