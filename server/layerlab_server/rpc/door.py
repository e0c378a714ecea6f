"""The first look at each call, on gRPC's serving thread. In a flood, most calls get no further."""

import time
from collections.abc import Iterator
from typing import TypeAlias

import grpc

from layerlab.transport.affinity import affinity
from layerlab_server.rpc.admission import Admission, right_of_way
from layerlab_server.rpc.gate import Gate, abort
from layerlab_server.rpc.threads import Threads

Handler: TypeAlias = "grpc.RpcMethodHandler[bytes, bytes]"

# The serving thread earns this many times the processor time that it uses. Above 1, a backlog keeps earning until it
# is gone, and the margin is for the time that the thread spends off its core.
_RIGHT_OF_WAY = 2.5


class Door(grpc.GenericRpcHandler):
    """Refuses a call whose queue is full without giving it a thread, looking up its token or reading its request."""

    def __init__(self, gate: Gate, threads: Threads) -> None:
        self._gate, self._threads, self._used = gate, threads, 0.0
        self._handlers: dict[str, Handler] = {}
        self._guards: dict[str, tuple[Admission, Handler]] = {}

    def add(self, service: str, handlers: dict[str, Handler], queue: Admission | None = None) -> None:
        for method, handler in handlers.items():
            self._handlers[path := f"/{service}/{method}"] = handler
            if queue:
                self._guards[path] = queue, self._refusing(method, queue)

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "Handler | None":
        affinity.release()  # or the thread that this call gets would inherit a single core
        if guard := self._guards.get(handler_call_details.method):
            queue, refusing = guard
            before, self._used = self._used, time.thread_time()
            right_of_way.extend(_RIGHT_OF_WAY * (self._used - before))
            if queue.nearly_full:
                self._threads.run_next_here(True)
                return refusing
        self._threads.run_next_here(False)
        return self._handlers.get(handler_call_details.method)

    def _refusing(self, method: str, queue: Admission) -> Handler:
        def refuse(unread: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            abort(context, self._gate.refused(method, queue.refusal(), time.perf_counter()))

        return grpc.stream_unary_rpc_method_handler(refuse)
