"""Long-lived streams, which spare each call gRPC's cost of setting one up."""

import itertools
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import partial

import grpc

from layerlab.errors import Error
from layerlab.transport.affinity import Relay, affinity
from layerlab.transport.interrupts import sheltered

Metadata = tuple[tuple[str, str], ...]

_IDLE_SECONDS = 30.0
_TICK_SECONDS = 0.1


class Stream:
    """Serves one caller at a time, so a small call never queues behind a large one."""

    def __init__(self, channel: grpc.Channel, metadata: Metadata, expiry: float) -> None:
        self._outbox: queue.SimpleQueue[Iterable[bytes] | None] = queue.SimpleQueue()
        self._relay = Relay()
        requests = itertools.chain.from_iterable(iter(self._outbox.get, None))
        rpc: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(
            "/layerlab.v1.ComputeService/Stream", self._relay.join, self._relay.join
        )
        self._call = rpc(requests, metadata=metadata)
        # Holds the call until it has ended: Ctrl-C in its __del__ would leave it locked, and the channel stuck on it.
        self._call.add_callback(partial(_hold, self._call))
        self.replies: Iterator[bytes] = self._call
        self.expiry = expiry
        self.closed = False

    def ask(self, message: bytes, chunks: Iterable[bytes] | None = None) -> bytes:
        """Returns the first reply, without waiting for all the chunks to leave. Any others are in `replies`."""
        if chunks is None:
            return affinity.beside(self._relay, self._round_trip, (message,))
        affinity.release()
        return self._round_trip(itertools.chain([message], chunks))

    def _round_trip(self, messages: Iterable[bytes]) -> bytes:
        self._outbox.put(messages)
        return next(self.replies)

    def close(self) -> None:
        self.closed = True
        self._call.cancel()
        self._outbox.put(None)


def _hold(_: object) -> None:
    pass


class Cancellation:
    """Lets another thread end the calls that are made while this is the value of `cancellation`."""

    def __init__(self) -> None:
        self._cancelled = False
        self._stream: Stream | None = None

    def follow(self, stream: Stream) -> None:
        self._stream = stream
        if self._cancelled:
            raise Error("The call was cancelled.", "CANCELLED")

    def cancel(self) -> None:
        """Should the stream have passed to another caller just now, that one retries."""
        self._cancelled = True
        if self._stream:
            self._stream.close()


cancellation: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


class Streams:
    """A channel's streams. gRPC has no deadline for one message, so a thread closes those that pass their expiry."""

    def __init__(self, channel: grpc.Channel, metadata: Metadata) -> None:
        self.channel, self._metadata = channel, metadata
        self._idle: list[Stream] = []
        self._open: set[Stream] = set()
        self._lock = threading.RLock()  # the garbage collector may close a connection from within any thread
        self._watched = False

    def take(self, deadline: float) -> Stream:
        with self._lock:
            if self._idle:
                self._idle[-1].expiry = deadline
                return self._idle.pop()
        return sheltered(lambda: self._new(deadline))

    def give_back(self, stream: Stream) -> None:
        with self._lock:
            if stream.closed:
                self._open.discard(stream)
            else:
                stream.expiry = time.monotonic() + _IDLE_SECONDS
                self._idle.append(stream)

    def close_idle(self) -> None:
        with self._lock:
            self._close(self._idle)

    def close(self) -> None:
        with self._lock:
            self._close(self._open)
        self.channel.close()

    def _new(self, deadline: float) -> Stream:
        with self._lock:
            stream = Stream(self.channel, self._metadata, deadline)
            self._open.add(stream)
            if not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, name="layerlab-deadlines", daemon=True).start()
        return stream

    def _close(self, streams: Iterable[Stream]) -> None:
        for stream in list(streams):
            stream.close()
            self._open.discard(stream)
        self._idle = [stream for stream in self._idle if stream in self._open]

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                now = time.monotonic()
                self._close(stream for stream in list(self._open) if stream.expiry <= now)
                if not self._open:
                    self._watched = False
                    return
