"""The first look at each call, on gRPC's serving thread. In a flood, most calls get no further."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from layerlab_server.rpc.admission import Admission, right_of_way
from layerlab_server.rpc.gate import Gate, abort
from layerlab_server.rpc.threads import Threads

# The serving thread earns this many times the processor time that it uses. Above 1, a backlog keeps earning until it
# is gone, and the margin is for the time that the thread spends off its core.
_RIGHT_OF_WAY = 2


class Door(grpc.ServerInterceptor):
    """Refuses a call whose queue is full without giving it a thread, looking up its token or reading its request."""

    def __init__(self, queues: dict[ServiceDescriptor, Admission], gate: Gate, threads: Threads) -> None:
        self._threads, self._used = threads, 0.0
        self._guarded = {
            f"/{service.full_name}/{method.name}": (queue, _refusing(method.name, queue, gate))
            for service, queue in queues.items()
            for method in service.methods
        }

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], handler_call_details: grpc.HandlerCallDetails
    ) -> Any:
        before, self._used = self._used, time.thread_time()
        right_of_way.extend(_RIGHT_OF_WAY * (self._used - before))
        queue, refusing = self._guarded.get(handler_call_details.method, (None, None))
        shut = queue is not None and queue.nearly_full
        self._threads.run_next_here(shut)
        return refusing if shut else continuation(handler_call_details)


def _refusing(method: str, queue: Admission, gate: Gate) -> "grpc.RpcMethodHandler[bytes, bytes]":
    def refuse(unread: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        abort(context, gate.refused(method, queue.refusal(), time.perf_counter()))

    return grpc.stream_unary_rpc_method_handler(refuse)
