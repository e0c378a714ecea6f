"""The Compute service's unary calls, and the limits that they share with the stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from layerlab import tensors
from layerlab.transport.chunks import Outgoing
from layerlab.transport.wire import MIB
from layerlab.v1 import compute_pb2 as pb
from layerlab_server.engine.lanes import CORES
from layerlab_server.errors import Refusal
from layerlab_server.rpc.budget import Budget
from layerlab_server.rpc.cache import Cache
from layerlab_server.rpc.gate import too_large
from layerlab_server.rpc.jobs import Job, Jobs
from layerlab_server.rpc.tuning import release_memory
from layerlab_server.settings import Limits

_LIGHT_BYTES = 2 * MIB
_LIGHT_WORK = 10**8
_VALUES_BYTES = 8 * MIB
_RELEASE_BYTES = 128 * MIB
MESSAGE_COPIES = 3  # of a result, on its way out inside a message


def _unary(name: str, response_type: type[Any]) -> Callable[["ComputeServicer", Any, grpc.ServicerContext], Any]:
    def method(self: "ComputeServicer", request: Any, context: grpc.ServicerContext) -> Any:
        job, reply = getattr(self.jobs, name)(request, tensors.decode), response_type()
        if is_light(job):
            encode(job, job.run(reply))
        else:
            with self.room_for(job, MESSAGE_COPIES * job.result):
                encode(job, self.run(job, reply, context))
        return reply

    return method


class ComputeServicer:
    def __init__(self, limits: Limits) -> None:
        self.cache = Cache(limits.cache_mib * MIB)
        self.jobs = Jobs(self.cache)
        self._limits = limits
        self._memory = Budget(limits.memory_mib * MIB, max_waiting=64)
        self._cores = Budget(2 * CORES, max_waiting=64)

    Forward = _unary("forward", pb.ForwardResponse)
    Backward = _unary("backward", pb.BackwardResponse)
    ParamCount = _unary("param_count", pb.ParamCountResponse)
    Init = _unary("init", pb.InitResponse)
    Upload = _unary("upload", pb.UploadResponse)
    Trace = _unary("trace", pb.TraceResponse)
    Collapse = _unary("collapse", pb.CollapseResponse)
    Loss = _unary("loss", pb.LossResponse)

    @contextmanager
    def room_for(self, job: Job, in_transit: int) -> Iterator[None]:
        """Refuses a job that is past a limit, and otherwise holds the memory that it needs."""
        limits, needed = self._limits, job.result + job.scratch + in_transit
        if job.result > limits.max_call_mib * MIB:
            raise too_large("The result", job.result, limits.max_call_mib * MIB)
        if job.as_values and job.result > _VALUES_BYTES:
            raise too_large("As a list of values, not bytes, the result", job.result, _VALUES_BYTES)
        if job.work > limits.max_work:
            raise Refusal(
                "RESOURCE_EXHAUSTED",
                "TOO_MUCH_WORK",
                f"The call would take about {job.work:.1e} multiply-adds, and this server allows "
                f"{limits.max_work:.1e}. Send a smaller batch or fewer layers.",
            )
        if needed > self._memory.total:
            raise too_large("With what lies between its layers, the call", needed, self._memory.total)
        with self._memory.holding(needed):
            yield
        if needed > _RELEASE_BYTES:
            release_memory()

    def run(self, job: Job, reply: Any, context: grpc.ServicerContext) -> Outgoing:
        with self._cores.holding(1):
            if not context.is_active():
                raise Refusal("CANCELLED", "CANCELLED", "The caller left before the call's turn came.")
            return job.run(reply)


def is_light(job: Job) -> bool:
    """A light job never waits behind a heavy one."""
    return job.work < _LIGHT_WORK and job.result + job.scratch < _LIGHT_BYTES


def encode(job: Job, outgoing: Outgoing) -> None:
    write = tensors.encode_values if job.as_values else tensors.encode
    for array, into in outgoing:
        write(array, into)
