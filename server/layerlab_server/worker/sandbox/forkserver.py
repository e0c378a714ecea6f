"""A process that has everything loaded and forks a sandbox on request.

Whatever it holds, every later submission can read. So no job passes through it: it is handed one end of a socket,
which it gives to the fork and closes unread.
"""

import gc
import os
import pickle
import signal
import socket
import sys
from collections.abc import Callable
from typing import NoReturn

from layerlab_server.worker.sandbox import channel, environment, readable
from layerlab_server.worker.sandbox.confinement import Confinement

FORK, END, STATUS, PREPARE = b"f", b"e", b"s", b"p"
READY, FAILED = b"+", b"-"
OUT_OF_MEMORY = 112  # an exit status


class ForkServer:
    def __init__(self, control: socket.socket, confinement: Confinement) -> None:
        self._control, self._confinement = control, confinement
        self._whole_path = list(sys.path)

    def serve(self) -> None:
        """Until the other end of `control` closes."""
        environment.forget_start()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nowhere, descriptor)
        os.close(nowhere)
        self._settle()
        while (request := socket.recv_fds(self._control, 16, 1))[0]:
            self._answer(request[0], request[1])

    def _answer(self, request: bytes, descriptors: list[int]) -> None:
        verb, pid = request[:1], int(request[1:] or 0)
        if verb == FORK:
            if os.fork() == 0:
                self._become_sandbox(descriptors[0])
            os.close(descriptors[0])
        elif verb == END:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        elif verb == STATUS:  # the process stays unreaped until END, so that its id cannot pass to another
            ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            assert ended is not None
            self._control.send(b"%d" % (ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status))
        elif verb == PREPARE:
            with os.fdopen(descriptors[0], "rb") as stream:
                work: Callable[[], object] = pickle.load(stream)
            sys.path[:] = self._whole_path
            work()
            self._settle()

    def _settle(self) -> None:
        sys.path[:] = readable.import_path()
        self._confinement.measure()
        gc.freeze()  # a collection in a fork would write to every object, and so copy every page

    def _become_sandbox(self, descriptor: int) -> NoReturn:
        try:
            os.dup2(descriptor, channel.CHANNEL)
            os.close(descriptor)
            os.close(self._control.fileno())
            sys.dont_write_bytecode = True
            try:
                self._confinement.enter()
            except OSError as error:
                channel.send(os.getpid(), FAILED + str(error).encode())
            else:
                channel.send(os.getpid(), READY)
                channel.answer_calls()
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        finally:
            os._exit(0)
