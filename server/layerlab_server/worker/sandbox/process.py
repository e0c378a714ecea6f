"""The trusted side of the sandbox: asks the fork server for processes, calls into them and enforces the limits."""

import enum
import pickle
import select
import signal
import socket
import time
from collections.abc import Callable
from pathlib import Path

from layerlab_server.worker.sandbox import forkserver
from layerlab_server.worker.sandbox.channel import HEADER, frame
from layerlab_server.worker.sandbox.confinement import NoIsolation
from layerlab_server.worker.sandbox.limits import Limits


class Cause(enum.Enum):
    CPU = enum.auto()
    WALL_CLOCK = enum.auto()
    MEMORY = enum.auto()
    OUTPUT = enum.auto()
    MALFORMED = enum.auto()
    EXITED = enum.auto()
    CRASHED = enum.auto()
    KILLED = enum.auto()  # from outside, since the code can send no signal


class Stopped(Exception):
    """A call gave no reply, and the process is of no more use."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Sandboxes:
    """One fork server's processes. The next one is always forked and confined ahead of need."""

    def __init__(self, control: socket.socket, limits: Limits) -> None:
        self._control, self.limits = control, limits
        self._spare: socket.socket | None = None

    def prepare(self, work: Callable[[], object]) -> None:
        """Run `work` in the fork server, unconfined. It must hold nothing of any submission, and no secret."""
        with self._request(forkserver.PREPARE) as link:
            link.sendall(pickle.dumps(work))
        if self._spare is not None:
            stale, self._spare = self._spare, None
            Sandbox(stale, self._control, self.limits).close()

    def take(self) -> "Sandbox":
        link = self._spare or self._request(forkserver.FORK)
        self._spare = self._request(forkserver.FORK)
        return Sandbox(link, self._control, self.limits)

    def _request(self, verb: bytes) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._control, [verb], [theirs.fileno()])
        return ours


class Sandbox:
    def __init__(self, link: socket.socket, control: socket.socket, limits: Limits) -> None:
        self._link, self._control, self._limits, self._serial = link, control, limits, 0
        greeting = link.recv(4096)  # still trusted: the process has been sent nothing yet
        if not greeting:
            raise ConnectionError("the fork server has ended")
        self.pid, _ = HEADER.unpack_from(greeting)
        if (state := greeting[HEADER.size :]) != forkserver.READY:
            raise NoIsolation(f"a process could not be confined ({state[1:].decode()})")
        self._cpu_clock = (~self.pid << 3) | 2  # as clock_getcpuclockid(3) makes it
        link.setblocking(False)

    def close(self) -> None:
        self._control.send(forkserver.END + b"%d" % self.pid)
        self._link.close()

    def call(self, function: Callable[..., bytes], *arguments: object, max_reply: int, share: float = 1) -> bytes:
        """The untrusted bytes that `function` returns in there, given this share of the time limits."""
        self._serial += 1
        self._cpu_deadline = time.clock_gettime(self._cpu_clock) + share * self._limits.cpu_seconds
        self._wall_deadline = time.monotonic() + share * self._limits.wall_seconds
        try:
            self._send(frame(self._serial, pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)))
            serial, length = HEADER.unpack(self._receive(HEADER.size))
            if serial != self._serial:
                raise Stopped(Cause.MALFORMED)
            if length > max_reply:
                raise Stopped(Cause.OUTPUT)
            return self._receive(length)
        except ConnectionError:
            raise Stopped(self._how_it_ended()) from None

    def _send(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            self._wait(select.POLLOUT)
            unsent = unsent[self._link.send(unsent) :]

    def _receive(self, length: int) -> bytes:
        received = bytearray()
        while len(received) < length:
            self._wait(select.POLLIN)
            piece = self._link.recv(length - len(received))
            if not piece:
                raise ConnectionResetError
            received += piece
        return bytes(received)

    def _wait(self, event: int) -> None:
        """The process has one thread, so it cannot spend its CPU time faster than this sleeps."""
        poll = select.poll()
        poll.register(self._link, event)
        while True:
            cpu_left = self._cpu_deadline - time.clock_gettime(self._cpu_clock)
            wall_left = self._wall_deadline - time.monotonic()
            if cpu_left <= 0:
                raise Stopped(Cause.CPU)
            if wall_left <= 0 and not self._wants_to_run() and not poll.poll(0):
                raise Stopped(Cause.WALL_CLOCK)
            if poll.poll(1000 * max(min(cpu_left, wall_left), 0.02)):
                return

    def _wants_to_run(self) -> bool:
        """Waiting for a core or a disk on a busy machine is not the code's doing."""
        try:
            return Path(f"/proc/{self.pid}/stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D")
        except OSError:
            return False

    def _how_it_ended(self) -> Cause:
        self._control.send(forkserver.STATUS + b"%d" % self.pid)
        if not (status := self._control.recv(16)):
            raise ConnectionError("the fork server has ended")
        if -int(status) in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGXCPU):
            return Cause.KILLED
        if int(status) == forkserver.OUT_OF_MEMORY:
            return Cause.MEMORY
        return Cause.CRASHED if int(status) < 0 else Cause.EXITED
