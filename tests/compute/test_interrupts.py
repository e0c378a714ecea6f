"""Ctrl-C at each step of a call in turn. The file runs itself, so that a fault hangs only that process."""

import _thread
import faulthandler
import itertools
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import layerlab
from layerlab import ReLU
from layerlab.transport.private import PrivateServer


class Overdue(Exception):
    """What an autograder's signal handler raises."""


def after_a_lost_stream(lab):
    with ThreadPoolExecutor() as other_thread:
        other_thread.submit(lose_a_stream, lab._connection._replicas[0]).result()
    lab.forward(ReLU(), 1)


def lose_a_stream(streams):
    sound, lost = (streams.take(time.monotonic() + 60) for _ in range(2))
    streams.give_back(sound)
    streams.give_back(lost)
    lost.close()


INTERRUPTS = {"ctrl-c": KeyboardInterrupt, "alarm": Overdue}
CALLS = {
    "small": lambda lab: lab.forward(ReLU(), 1),
    "in chunks": lambda lab: lab.forward(ReLU(), np.ones(140_000)),
    "unary": lambda lab: lab.check(np.tanh, layer="tanh"),
    "on a new stream": lambda lab: (lab._connection._replicas[0].close_idle(), lab.forward(ReLU(), 1)),
    "retried": after_a_lost_stream,
}


def steps_survived(*arguments):
    done = subprocess.run([sys.executable, __file__, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


@pytest.mark.parametrize("call", CALLS)
def test_the_lab_works_after_ctrl_c_at_any_step(server, call):
    assert steps_survived("calling", server.address, call, "ctrl-c") > 50


@pytest.mark.parametrize("call", ["small", "unary"])
def test_the_lab_works_after_a_signal_handlers_own_exception(server, call):
    assert steps_survived("calling", server.address, call, "alarm") > 50


def test_print_works_after_ctrl_c_at_any_step_of_silencing_a_check(server):
    assert steps_survived("silencing", server.address) > 50


def test_a_private_server_ends_if_connect_never_got_to_return_it():
    process = PrivateServer(None)._process
    assert process.wait(60) == 0


def interrupt(call, step, kept, within="_retrying", kind=KeyboardInterrupt, files=""):
    """Returns whether the call had that many steps, in those files, within a function of that name."""
    steps = outermost = None

    def count(frame, event, _):
        nonlocal steps, outermost
        if frame.f_code.co_name == within and event == "call" and not outermost:
            steps, outermost = itertools.count(), frame
        elif frame is outermost and event == "return":
            steps = outermost = None
        elif steps and frame.f_code.co_filename.endswith(files) and next(steps) == step:
            sys.setprofile(None)
            [*map(_thread.interrupt_main, [signal.SIGINT])]  # after a plain call, it would land in this function

    def handle(*_):
        raise kind

    signal.signal(signal.SIGINT, handle)
    faulthandler.dump_traceback_later(60, exit=True, file=2)
    try:
        sys.setprofile(count)
        call()
        return sys.getprofile() is None  # Python drops an interrupt that lands in a __del__
    except kind as raised:
        kept.append(raised)
        return True
    finally:
        sys.setprofile(None)


def calling(kept, address, call, kind):
    with layerlab.connect(address) as lab, ThreadPoolExecutor() as other_thread:
        for step in itertools.count():
            assert lab.forward(ReLU(), step) == step
            if not interrupt(partial(CALLS[call], lab), step, kept, kind=INTERRUPTS[kind]):
                break
            other_thread.submit(CALLS[call], lab).result()


def silencing(kept, address):
    streams = sys.stdin, sys.stdout, sys.stderr
    with layerlab.connect(address) as lab:
        for step in itertools.count():
            check = partial(lab.check, np.tanh, layer="tanh")
            if not interrupt(check, step, kept, within="attempt", files=("run.py", "contextlib.py")):
                break
            assert (sys.stdin, sys.stdout, sys.stderr) == streams


if __name__ == "__main__":
    interrupts = []  # kept, as a notebook keeps its last traceback
    globals()[sys.argv[1]](interrupts, *sys.argv[2:])
    print(len(interrupts))
