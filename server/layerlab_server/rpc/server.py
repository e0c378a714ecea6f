"""Puts the services together on one gRPC server."""

import functools
import importlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, cast

import grpc

from layerlab.transport import wire
from layerlab.v1 import check_pb2, compute_pb2, course_pb2, practice_pb2
from layerlab_server.errors import Refusal
from layerlab_server.rpc import admission, public
from layerlab_server.rpc.compute import ComputeServicer
from layerlab_server.rpc.door import Door
from layerlab_server.rpc.gate import Gate, Observer
from layerlab_server.rpc.stream import Streams
from layerlab_server.rpc.threads import Threads
from layerlab_server.rpc.tuning import tune_process
from layerlab_server.settings import Limits

_UNARY_CALLS_AT_ONCE = 1000
_OPTIONS = [
    # Left to grow, each stream's window lets a call that waits for room send tens of MB ahead.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", wire.STREAM_MESSAGE_BYTES),
    ("grpc.http2.max_frame_size", wire.STREAM_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently take half the calls
    ("grpc.http2.max_ping_strikes", 0),  # a client that pings through a long call is not hung up on
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.keepalive_time_ms", 30_000),  # frees what a vanished client holds
    ("grpc.server_max_unrequested_time_in_server", 2),  # seconds; sheds what comes too fast even to refuse
    ("grpc.server.max_pending_requests", 10_000),
    ("grpc.server.max_pending_requests_hard_limit", 20_000),
]


class Backend(Protocol):
    """The tokens and the courses."""

    def authenticate(self, metadata: Any) -> None: ...
    def course_servicer(self) -> object: ...
    def stop_waiting(self) -> None: ...


class Server:
    def __init__(self, backend: Backend, limits: Limits, wants_token: bool, observer: Observer | None = None) -> None:
        tune_process()
        self._backend = backend
        gate = Gate(backend.authenticate if wants_token else None, limits, observer)
        self._ceiling = gate.ceiling
        threads = Threads(limits.max_streams + _UNARY_CALLS_AT_ONCE + public.CALLS_AT_ONCE)  # an open stream holds one
        door, compute = Door(gate, threads), ComputeServicer(limits)
        self._streams = Streams(compute, gate, limits)
        names = []
        for schema, servicer, queue in (
            (compute_pb2, lambda: compute, None),
            (check_pb2, _on_first_use("check", "CheckServicer"), admission.checks),
            (practice_pb2, _on_first_use("practice", "PracticeServicer"), admission.checks),
            (course_pb2, backend.course_servicer, admission.course_calls),
        ):
            [service] = schema.DESCRIPTOR.services_by_name.values()
            handlers = {
                method.name: self._streams.handler if method.client_streaming else gate.unary(method, servicer)
                for method in service.methods
            }
            door.add(service.full_name, handlers, queue)
            names.append(service.full_name)
        self._public = public.Public(gate.ceiling, names)
        for name, handlers in self._public.handlers.items():
            door.add(name, handlers)
        options = [*_OPTIONS, ("grpc.max_receive_message_length", gate.max_request)]
        self._server = grpc.server(cast(ThreadPoolExecutor, threads), [door], options=options)

    def bind(self, target: str, credentials: grpc.ServerCredentials | None = None) -> int:
        """Returns the port."""
        try:
            if credentials:
                return self._server.add_secure_port(target, credentials)
            return self._server.add_insecure_port(target)
        except RuntimeError:
            raise Refusal(
                "FAILED_PRECONDITION",
                "CANNOT_LISTEN",
                f"Cannot listen on {target}: the port is in use, or the address is not this machine's. "
                "Stop the other server, or choose another with --port or --host.",
            ) from None

    def start(self) -> None:
        self._ceiling.start()
        self._server.start()

    def stop(self, grace: float) -> None:
        """Takes no new calls, and gives those under way `grace` seconds to finish."""
        stopped = self._server.stop(grace)
        self._public.drain()
        self._streams.drain()
        self._backend.stop_waiting()
        stopped.wait()
        self._ceiling.stop()


def _on_first_use(module: str, name: str) -> Callable[[], object]:
    """A caller who only computes should not wait for the judge to load."""
    return functools.cache(lambda: getattr(importlib.import_module(f"{__package__}.{module}"), name)())
