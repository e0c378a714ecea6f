"""An autograder's time limit, kept by a signal, ends a check and is never the learner's fault."""

import signal

import pytest

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="needs SIGALRM")

SOURCE = """
import signal
import numpy as np

def relu(x):
    try:
        signal.raise_signal(signal.SIGALRM)
    except Exception:
        pass
    return np.maximum(x, 0)
"""


@pytest.fixture
def work(tmp_path):
    (tmp_path / "hw.toml").write_text('id = "hw"\n[[exercise]]\nlayer = "relu"\npoints = 1\n')
    (tmp_path / "hw.py").write_text(SOURCE)
    before = signal.getsignal(signal.SIGALRM)
    yield tmp_path / "hw.py"
    signal.signal(signal.SIGALRM, before)


@pytest.mark.parametrize("kind", [TimeoutError, AssertionError, SystemExit])
@pytest.mark.parametrize("call", ["check", "practice"])
def test_what_the_handler_raises_reaches_the_caller(lab, work, call, kind):
    def overdue(*_):
        raise kind("too slow")

    signal.signal(signal.SIGALRM, overdue)
    with pytest.raises(kind, match="too slow") as caught:
        lab.check(work) if call == "check" else lab.practice(work.with_suffix(".toml"), work)
    assert "relu" in [entry.name for entry in caught.traceback]
    assert signal.getsignal(signal.SIGALRM) is overdue


def test_a_handler_that_raises_nothing_runs_and_may_replace_itself(lab, work):
    signal.signal(signal.SIGALRM, lambda *_: signal.signal(signal.SIGALRM, signal.SIG_IGN))
    assert not [finding for finding in lab.check(work).findings if finding.part == "output"]
    assert signal.getsignal(signal.SIGALRM) is signal.SIG_IGN
