"""What every call passes through: the token, room for its request, and the one place where errors become statuses."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any, NoReturn, TypeVar

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message

from layerlab.transport import wire
from layerlab_server.errors import Refusal, invalid
from layerlab_server.rpc.budget import Budget
from layerlab_server.rpc.ceiling import Ceiling
from layerlab_server.settings import Limits

log = logging.getLogger(__name__)

M = TypeVar("M", bound=Message)
Observer = Callable[[str, str, float], None]  # method, status code, seconds

_SMALL_REQUEST = wire.MIB // 4
_LARGEST_REQUESTS_AT_ONCE = 3
_REQUEST_COPIES = 3  # that gRPC and protobuf make
_IDLE_MIB = 512  # code, threads and small calls
_STALLED_SECONDS = 60
_OVERLOAD_NOTE_SECONDS = 1


class Gate:
    def __init__(self, authenticate: Callable[[Any], None] | None, limits: Limits, observer: Observer | None) -> None:
        self._authenticate, self._observer = authenticate, observer
        self.max_request = (limits.max_call_mib + 1) * wire.MIB
        self._logs_all = log.isEnabledFor(logging.DEBUG)
        self._intake = Budget(_LARGEST_REQUESTS_AT_ONCE * self.max_request, max_waiting=1000)
        budgets = (_IDLE_MIB + limits.memory_mib + limits.cache_mib) * wire.MIB + _REQUEST_COPIES * self._intake.total
        self.ceiling = Ceiling(budgets)
        # Calls that hold memory while they wait on their caller, and since when.
        self.stalled: dict[grpc.ServicerContext, float] = {}
        self._overload_noted = -math.inf

    def authenticate(self, context: grpc.ServicerContext) -> None:
        if self._authenticate:
            self._authenticate(context.invocation_metadata())

    def unary(self, method: MethodDescriptor, servicer: Callable[[], object]) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Mounted as a stream of one request, which is the same on the wire, and lets us refuse before reading it."""
        request_type = message_factory.GetMessageClass(method.input_type)

        def handle(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            started = time.perf_counter()
            try:
                with ExitStack() as held:
                    self.authenticate(context)
                    self.ceiling.cover(context)
                    request = self._receive(requests, request_type, context, held)
                    reply: bytes = getattr(servicer(), method.name)(request, context).SerializeToString()
            except grpc.RpcError:  # the caller has gone
                raise
            except Exception as failure:
                abort(context, self.refused(method.name, failure, started))
            self.record(method.name, "OK", started)
            return reply

        return grpc.stream_unary_rpc_method_handler(handle)

    def _receive(
        self, requests: Iterator[bytes], kind: type[Message], context: grpc.ServicerContext, held: ExitStack
    ) -> Message:
        """gRPC tells a message's size only by delivering it. One that is not announced is taken to be the largest."""
        announced = str(dict(context.invocation_metadata()).get(wire.REQUEST_BYTES, ""))
        room = int(announced) if announced.isdecimal() and len(announced) < 16 else self.max_request
        if room > self.max_request:
            raise too_large("The request", room, self.max_request)
        if room <= _SMALL_REQUEST:
            payload = next(requests, b"")
        else:
            self._intake.take(room)
            kept, self.stalled[context] = 0, time.monotonic()
            try:
                payload = next(requests, b"")
                kept = min(len(payload), room)
                held.callback(self._intake.give_back, kept)
            finally:
                del self.stalled[context]
                self._intake.give_back(room - kept)
        if len(payload) > room:
            raise invalid("BAD_REQUEST", f"The request is longer than its {wire.REQUEST_BYTES}.")
        return parse(kind, payload)

    def refused(self, method: str, failure: Exception, started: float) -> Refusal:
        """Records a failure, and gives what the caller may be told of it."""
        if isinstance(failure, Refusal):
            if failure.reason == "OVERLOADED":
                self._overloaded(method)
            else:
                log.info("%s refused: %s %s", method, failure.code, failure.reason)
            # A copy, since the traceback would keep the request's tensors alive.
            refusal = Refusal(failure.code, failure.reason, failure.message, failure.retry_after)
        else:
            log.error("%s failed", method, exc_info=failure)
            refusal = Refusal("INTERNAL", "INTERNAL", "The server failed, through no fault of yours. Its log says why.")
        self.record(method, refusal.code, started)
        return refusal

    def _overloaded(self, method: str) -> None:
        """Logs it, and cuts off the stalled. Once a second is enough, of the thousands that a flood brings."""
        if (now := time.monotonic()) < self._overload_noted + _OVERLOAD_NOTE_SECONDS:
            return
        self._overload_noted = now
        log.info("%s refused: RESOURCE_EXHAUSTED OVERLOADED (logged at most once a second)", method)
        for context, since in self.stalled.copy().items():
            if now - since > _STALLED_SECONDS:
                context.cancel()

    def record(self, method: str, code: str, started: float) -> None:
        if self._logs_all:
            log.debug("%s %s %.2f ms", method, code, (time.perf_counter() - started) * 1000)
        if self._observer:
            self._observer(method, code, time.perf_counter() - started)


def parse(kind: type[M], payload: bytes) -> M:
    try:
        return kind.FromString(payload)
    except DecodeError:
        raise invalid("BAD_REQUEST", f"The request is not a valid {kind.__name__}.") from None


def too_large(what: str, size: int, limit: int) -> Refusal:
    return Refusal(
        "RESOURCE_EXHAUSTED",
        "TOO_LARGE",
        f"{what} would take {size / wire.MIB:,.1f} MiB, and this server allows {limit // wire.MIB:,} MiB. "
        "Send less at a time.",
    )


def abort(context: grpc.ServicerContext, refusal: Refusal) -> NoReturn:
    trailers = [(wire.REASON, refusal.reason)]
    if refusal.retry_after is not None:
        trailers.append((wire.RETRY_AFTER, f"{refusal.retry_after:g}"))
    context.set_trailing_metadata(tuple(trailers))
    # Clients drop trailers over 8 KB, and a byte outside ASCII takes three.
    context.abort(grpc.StatusCode[refusal.code], refusal.message.encode()[:2400].decode(errors="ignore"))
