"""One way to a server or its replicas, with the token, deadlines and retries that every call needs."""

import random
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import grpc
from google.protobuf.message import Message

from layerlab import errors
from layerlab.transport import channels, fork, interrupts, wire
from layerlab.transport.address import Address
from layerlab.transport.private import PrivateServer
from layerlab.transport.stream import Metadata, Stream, Streams, cancellation

T = TypeVar("T")
M = TypeVar("M", bound=Message)

# How long to go on trying a server that does not answer: a mistyped address should fail soon, a restart not at all.
_PATIENCE_AT_FIRST = 2.0
_PATIENCE = 20.0


class Connection:
    """Safe to share between threads. Every RPC of ours can be repeated, so any may be retried."""

    def __init__(
        self, server: Address | PrivateServer, token: str | None, timeout: float, certificate: Path | None = None
    ) -> None:
        self._timeout = timeout
        self._metadata: Metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._private = server if isinstance(server, PrivateServer) else None
        self._plaintext = isinstance(server, Address) and not server.tls
        self._openers: Sequence[Callable[[], grpc.Channel]]
        if isinstance(server, PrivateServer):
            self.name = "the private server"
            self._openers = [lambda: channels.local_channel(server.target)]
        else:
            self.name = f"the server at {server}"
            self._openers = [partial(channels.channel, server, each, certificate, timeout) for each in server.replicas]
        self._current = random.SystemRandom().randrange(len(self._openers))
        self._replicas: dict[int, Streams] = {}
        self._lock = threading.Lock()
        self._reached = False
        self._finalizer = weakref.finalize(self, _shut, self._replicas, self._private)
        fork.watch(self)

    def call(self, method: str, request: Message, response_type: type[M], timeout: float | None = None) -> M:
        """A unary call, such as `layerlab.v1.CheckService/Judge`."""
        payload = request.SerializeToString()
        metadata = (*self._metadata, (wire.REQUEST_BYTES, str(len(payload))))

        def attempt(streams: Streams, deadline: float) -> M:
            rpc: Any = streams.channel.unary_unary(f"/{method}")
            return response_type.FromString(rpc(payload, timeout=deadline - time.monotonic(), metadata=metadata))

        return self._interruptible(attempt, self._timeout if timeout is None else timeout)

    def converse(self, exchange: Callable[[Stream], T]) -> T:
        """Lends a stream to `exchange`, which sends its requests and reads all their replies."""

        def attempt(streams: Streams, deadline: float) -> T:
            stream = streams.take(deadline)
            try:
                if scope := cancellation.get():
                    scope.follow(stream)
                return exchange(stream)
            except BaseException as failure:  # Ctrl-C too: the next caller must not be handed this one's reply
                interrupts.unlock(failure)
                stream.close()
                raise
            finally:
                streams.give_back(stream)

        return self._interruptible(attempt, self._timeout)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def pause(self) -> bool:
        self._lock.acquire()
        was_open = bool(self._replicas)
        _shut(self._replicas)
        return was_open

    def resume(self, in_child: bool) -> None:
        if in_child and self._private:
            self._private.stop()
        self._lock.release()

    def _interruptible(self, attempt: Callable[[Streams, float], T], timeout: float) -> T:
        try:
            return self._retrying(attempt, timeout)
        except BaseException as failure:
            interrupts.tidy_after(failure)
            raise

    def _retrying(self, attempt: Callable[[Streams, float], T], timeout: float) -> T:
        deadline = time.monotonic() + timeout
        failures, lost_at = 0, None
        while True:
            index, streams = self._current, None
            try:
                streams = self._replicas.get(index) or self._open(index)
                result = attempt(streams, deadline)
                self._reached = True
                return result
            except (grpc.RpcError, errors.Error, StopIteration) as failure:
                error = _translated(failure)
                if isinstance(failure, grpc.RpcError) and failure.code() == grpc.StatusCode.CANCELLED:
                    self._reached, lost_at = True, None  # a server that sheds calls is there, and worth waiting for
            except ValueError:  # how gRPC says that another thread has just closed the channel
                if streams is self._replicas.get(index) or streams is None:
                    raise
                error = errors.from_status("UNAVAILABLE", "", "the channel was closed")
            now, failures = time.monotonic(), failures + 1
            if error.reason == "DEADLINE_EXCEEDED" or (error.reason == "UNAVAILABLE" and now >= deadline):
                raise errors.Timeout(
                    f"No answer came from {self.name} within {timeout:g} s. Pass a longer timeout to connect().",
                    "DEADLINE_EXCEEDED",
                    code="DEADLINE_EXCEEDED",
                )
            if error.retry_after is not None:
                # The spread keeps callers that were refused together from coming back together.
                pause, give_up = error.retry_after * (1 + _jitter()), deadline
            elif error.code == "UNAVAILABLE":
                lost_at = lost_at or now
                pause = 0 if failures <= len(self._openers) else min(0.02 * failures, 0.5) * (1 + _jitter())
                give_up = min(deadline, lost_at + (_PATIENCE if self._reached else _PATIENCE_AT_FIRST))
                self._recover(index, streams, again=failures > 1)
            else:
                raise self._explained(error)
            if pause and now + pause >= give_up:
                raise self._explained(error)
            self._current = (index + 1) % len(self._openers)
            time.sleep(pause)

    def _explained(self, error: errors.Error) -> errors.Error:
        if error.reason == "UNAVAILABLE":
            message = f"Cannot reach {self.name}. Check the address, and that the server is running ({error})."
            if self._plaintext and not self._reached:
                message += " If it uses TLS, connect with your invitation link."
        elif error.reason == "INTERNAL" and self._private:
            message = f"{error}\n{self._private.last_words()}"
        else:
            return error
        return errors.from_status(error.code or "", error.reason, message)

    def _open(self, index: int) -> Streams:
        with self._lock:
            if not self._finalizer.alive:
                raise errors.Error("This connection is closed. Call layerlab.connect() again.", "CLOSED")
            if index not in self._replicas:
                self._replicas[index] = Streams(self._openers[index](), self._metadata)
            return self._replicas[index]

    def _recover(self, index: int, failed: Streams | None, again: bool) -> None:
        """A channel that keeps failing is replaced: left to reconnect by itself, it can miss a server for long."""
        with self._lock:
            if self._finalizer.alive and self._private and self._private.revive():
                _shut(self._replicas)
            elif failed and failed is self._replicas.get(index):
                if again:
                    self._replicas.pop(index).close()
                else:
                    failed.close_idle()


def _translated(failure: Exception) -> errors.Error:
    if isinstance(failure, errors.Error):
        return failure
    if not isinstance(failure, grpc.RpcError) or failure.code() == grpc.StatusCode.CANCELLED:
        return errors.from_status("UNAVAILABLE", "", "the stream was closed")
    trailers: dict[str, str] = dict(cast(Metadata, failure.trailing_metadata() or ()))
    retry_after = float(trailers[wire.RETRY_AFTER]) if wire.RETRY_AFTER in trailers else None
    return errors.from_status(failure.code().name, trailers.get(wire.REASON, ""), failure.details() or "", retry_after)


def _shut(replicas: dict[int, Streams], private: PrivateServer | None = None) -> None:
    while replicas:
        replicas.popitem()[1].close()
    if private:
        private.stop()


_jitter = random.SystemRandom().random  # leaves the caller's seeded generator alone
