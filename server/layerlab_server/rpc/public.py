"""Health and reflection. They want no token, so their callers get little memory and few threads."""

import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from layerlab.transport.wire import MIB
from layerlab_server.errors import Refusal
from layerlab_server.rpc.ceiling import Ceiling
from layerlab_server.rpc.gate import abort, parse

CALLS_AT_ONCE = 1000

_MESSAGE_BYTES = MIB // 64

Method = Callable[[Iterator[Any], Any], Iterable[Any]]


class Public:
    def __init__(self, ceiling: Ceiling, services: list[str]) -> None:
        self._ceiling = ceiling
        self._open: dict[grpc.ServicerContext, None] = {}  # oldest first
        self._lock = threading.Lock()
        self._health = health.HealthServicer()
        for name in services:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        mirror = reflection.ReflectionServicer([*services, health.SERVICE_NAME, reflection.SERVICE_NAME])
        self.handlers = {
            health.SERVICE_NAME: {
                "Check": self._handler(health_pb2.HealthCheckRequest, self._check),
                "Watch": self._handler(health_pb2.HealthCheckRequest, self._watch),
            },
            reflection.SERVICE_NAME: {
                "ServerReflectionInfo": self._handler(
                    reflection_pb2.ServerReflectionRequest, mirror.ServerReflectionInfo
                )
            },
        }

    def drain(self) -> None:
        """A watcher would otherwise keep a stopping server for all of its grace."""
        self._health.enter_graceful_shutdown()
        with self._lock:
            for context in self._open:
                context.cancel()

    def _check(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:
        for request in islice(requests, 1):
            yield self._health.Check(request, context)

    def _watch(self, requests: Iterator[Any], context: Any) -> Iterator[Any]:
        for request in islice(requests, 1):
            yield from self._health.Watch(request, context)

    def _handler(self, kind: type[Any], method: Method) -> "grpc.RpcMethodHandler[bytes, bytes]":
        """Any call is a pair of streams on the wire. Mounted so, it reaches us before gRPC reads its request."""

        def read(payload: bytes) -> Any:
            if len(payload) > _MESSAGE_BYTES:
                message = f"A {kind.__name__} has up to {_MESSAGE_BYTES:,} bytes, not {len(payload):,}."
                raise Refusal("RESOURCE_EXHAUSTED", "TOO_LARGE", message)
            return parse(kind, payload)

        def handle(payloads: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            self._admit(context)
            try:
                for reply in method(map(read, payloads), context):
                    yield reply.SerializeToString()
                return
            except Refusal as failure:
                refusal = failure.with_traceback(None)  # which would keep the payload alive
            finally:
                with self._lock:
                    self._open.pop(context, None)
            abort(context, refusal)

        return grpc.stream_stream_rpc_method_handler(handle)

    def _admit(self, context: grpc.ServicerContext) -> None:
        self._ceiling.cover(context)
        with self._lock:
            if len(self._open) >= CALLS_AT_ONCE:
                oldest = next(iter(self._open))
                del self._open[oldest]
                oldest.cancel()
            self._open[context] = None
