"""Loads NumPy, SciPy and the harness once, then forks the processes of every slot.

    Grader ── launcher ── examiner (holds the seed, runs the judge) ── fork server ── sandboxes

Each fork server is split off before its examiner imports the judge or hears of any submission. Every process
dies with its parent, and the launcher reaps them all.
"""

import fcntl
import gc
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection

from layerlab_server.worker.sandbox import channel, confinement, guest, libc, proof
from layerlab_server.worker.sandbox.confinement import Confinement, NoIsolation
from layerlab_server.worker.sandbox.forkserver import ForkServer
from layerlab_server.worker.sandbox.process import Sandboxes


def main() -> None:
    inherited, mode, limits = pickle.load(sys.stdin.buffer)
    links = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, channel.CHANNEL + 1) for descriptor in inherited]
    for descriptor in inherited:
        os.close(descriptor)
    os.dup2(sys.stdout.fileno(), channel.CHANNEL)  # so that nothing else is given this number
    with ExitStack() as stack:
        try:
            walls = stack.enter_context(confinement.prepared(mode, limits))
        except (NoIsolation, OSError) as error:
            Connection(links[0]).send((mode, str(error)))
            return
        guest.preload()
        gc.freeze()
        libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)
        examiners = set()
        for cores in _cores_of_slots(len(links)):
            link = links.pop()
            examiners.add(_fork(partial(_run_slot, link, walls, cores), shedding=links))
            os.close(link)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # it ends with its examiners, and has a jail to remove
        threading.Thread(target=_stop_with_the_grader, args=[examiners], daemon=True).start()
        with suppress(ChildProcessError):
            while True:
                examiners.discard(os.wait()[0])
    os._exit(0)  # taking NumPy and SciPy apart would only keep the Grader waiting


def _cores_of_slots(slots: int) -> list[set[int]]:
    """A slot's processes take turns, and are quicker on one core's caches. With fewer slots, workers could collide."""
    cores = os.sched_getaffinity(0)
    return [{core} for core in cores] if len(cores) == slots else [cores] * slots


def _stop_with_the_grader(examiners: set[int]) -> None:
    os.read(sys.stdin.fileno(), 1)  # until the Grader closes it, or dies
    for examiner in list(examiners):
        with suppress(ProcessLookupError):
            os.kill(examiner, signal.SIGKILL)


def _run_slot(link: int, walls: Confinement, cores: set[int]) -> None:
    with suppress(OSError):  # some containers forbid it
        os.sched_setaffinity(0, cores)
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        _fork(ForkServer(theirs, walls).serve, shedding=[link, ours.fileno()])
    _examine(Connection(link), Sandboxes(ours, walls.limits), walls.mode)


def _examine(grader: Connection, sandboxes: Sandboxes, mode: str) -> None:
    from layerlab_server.worker.examiner import Examiner

    try:
        examiner = Examiner(sandboxes)
        proof.prove(sandboxes)
    except (NoIsolation, OSError) as error:
        grader.send((mode, str(error)))
        return
    gc.freeze()
    grader.send((mode, ""))
    while True:
        grader.send(examiner.answer(*grader.recv()))


def _fork(run: Callable[[], None], shedding: list[int]) -> int:
    if pid := os.fork():
        return pid
    try:
        libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
        for descriptor in shedding:
            os.close(descriptor)
        run()
    except (EOFError, ConnectionError):
        pass  # the process at the other end has gone
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)
