"""Ctrl-C at each step of a call in turn. The file runs itself, so that a fault hangs only that process."""

import _thread
import faulthandler
import itertools
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import layerlab
from layerlab import ReLU

CALLS = {
    "small": lambda lab: lab.forward(ReLU(), 1),
    "in chunks": lambda lab: lab.forward(ReLU(), np.ones(140_000)),
    "unary": lambda lab: lab.check(np.tanh, layer="tanh"),
    "on a new stream": lambda lab: (lab._connection._replicas[0].close_idle(), lab.forward(ReLU(), 1)),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_lab_works_after_ctrl_c_at_any_step(server, call):
    done = subprocess.run([sys.executable, __file__, server.address, call], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 50


def interrupt(call, lab, step, kept):
    """Returns whether the call had that many steps."""
    steps = None

    def count(frame, event, _):
        nonlocal steps
        if frame.f_code.co_name == "_retrying" and event in ("call", "return"):
            steps = itertools.count() if event == "call" else None
        elif steps and next(steps) == step:
            sys.setprofile(None)
            [*map(_thread.interrupt_main, [signal.SIGINT])]  # after a plain call, it would land in this function

    try:
        sys.setprofile(count)
        call(lab)
        return sys.getprofile() is None  # Python drops an interrupt that lands in a __del__
    except KeyboardInterrupt as raised:
        kept.append(raised)
        return True
    finally:
        sys.setprofile(None)


def main(address, call):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    kept = []  # as a notebook keeps its last traceback
    with layerlab.connect(address) as lab, ThreadPoolExecutor() as other_thread:
        for step in itertools.count():
            faulthandler.dump_traceback_later(60, exit=True)
            assert lab.forward(ReLU(), step) == step
            if not interrupt(CALLS[call], lab, step, kept):
                break
            other_thread.submit(CALLS[call], lab).result()
    print(len(kept))


if __name__ == "__main__":
    main(*sys.argv[1:])
