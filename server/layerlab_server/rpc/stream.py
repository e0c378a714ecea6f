"""The Compute service's long-lived stream."""

import math
import threading
import time
from collections.abc import Iterator
from itertools import chain

import grpc
from google.protobuf.message import DecodeError

from layerlab import tensors
from layerlab.errors import InvalidInput
from layerlab.tensors import Array
from layerlab.transport import chunks, wire
from layerlab.transport.affinity import Relay, affinity
from layerlab.v1 import compute_pb2 as pb
from layerlab_server.errors import Refusal, invalid
from layerlab_server.rpc.admission import overloaded
from layerlab_server.rpc.compute import MESSAGE_COPIES, ComputeServicer, encode, is_light
from layerlab_server.rpc.gate import Gate, abort, parse, too_large
from layerlab_server.rpc.jobs import Job
from layerlab_server.rpc.layers import MAX_LAYERS
from layerlab_server.rpc.repeats import Repeats
from layerlab_server.settings import Limits

_BUSY = math.inf
_RECHECK_TOKEN_SECONDS = 1.0
_METHODS = {field.name: field.name.title().replace("_", "") for field in pb.Call.DESCRIPTOR.oneofs[0].fields}


class Streams:
    def __init__(self, compute: ComputeServicer, gate: Gate, limits: Limits) -> None:
        self._compute, self._gate, self._limits = compute, gate, limits
        self._idle_since: dict[grpc.ServicerContext, list[float]] = {}
        self._lock = threading.Lock()
        self._draining = False
        self._grpc_threads = Relay()
        self.handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(
            self._serve, self._grpc_threads.join
        )

    def drain(self) -> None:
        """Ends idle streams now, and the others after their replies."""
        with self._lock:
            self._draining = True
            for context, (since,) in self._idle_since.items():
                if since != _BUSY:
                    context.cancel()

    def _serve(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        self._gate.ceiling.cover(context)
        try:
            self._gate.authenticate(context)
            idle_since = self._admit(context)
            checked, repeats = time.perf_counter(), Repeats(self._compute.cache)
            relay = Relay([threading.current_thread()])
            while not self._draining and (payload := next(messages, None)) is not None:
                idle_since[0], started = _BUSY, time.perf_counter()
                relay |= self._grpc_threads
                affinity.small_call(relay)
                if started - checked > _RECHECK_TOKEN_SECONDS:  # it may have been revoked
                    self._gate.authenticate(context)
                    checked = started
                if repeat := repeats.answer(payload):
                    self._gate.record(repeat[0], "OK", started)
                    yield repeat[1]
                else:
                    yield from self._answer(payload, repeats, messages, context)
                del payload, repeat  # an idle stream holds nothing
                idle_since[0] = time.monotonic()
        except grpc.RpcError:  # the caller has gone
            return
        except Exception as failure:
            abort(context, self._gate.refused("Stream", failure, time.perf_counter()))
        finally:
            affinity.release()
            with self._lock:
                self._idle_since.pop(context, None)
        if self._draining:
            abort(context, Refusal("UNAVAILABLE", "UNAVAILABLE", "The server is stopping. Call again."))

    def _admit(self, context: grpc.ServicerContext) -> list[float]:
        """When there are too many streams, the one idle for longest makes way. Its owner will open another."""
        with self._lock:
            if len(self._idle_since) >= self._limits.max_streams:
                oldest = min(self._idle_since, key=self._idle_since.__getitem__)
                if self._idle_since[oldest] == [_BUSY]:
                    raise overloaded("streams")
                del self._idle_since[oldest]
                oldest.cancel()
            return self._idle_since.setdefault(context, [time.monotonic()])

    def _answer(
        self, payload: bytes, repeats: Repeats, messages: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        if len(payload) > wire.STREAM_MESSAGE_BYTES:
            raise too_large("Without chunks, one message on the stream", len(payload), wire.STREAM_MESSAGE_BYTES)
        request = parse(pb.StreamRequest, payload)
        calls = request.calls
        if len(calls) > wire.CALLS_PER_MESSAGE:
            raise invalid("BAD_REQUEST", f"A message holds up to {wire.CALLS_PER_MESSAGE:,} calls, not {len(calls):,}.")
        response, unsent = pb.StreamResponse(), 0
        for call in calls[:]:
            started, name, result = time.perf_counter(), call.WhichOneof("request"), response.results.add()
            try:
                if name is None:
                    raise invalid("BAD_REQUEST", "The call holds no request that this server knows.")
                incoming = self._allocate(call) if call.chunked else []
                read = chunks.in_turn(incoming) if incoming else tensors.decode
                job = getattr(self._compute.jobs, name)(getattr(call, name), read)
                if is_light(job) and not incoming:
                    encode(job, job.run(getattr(result, name)))
                    unsent += job.result
                    if len(calls) == 1 and not request.chunk:
                        repeats.learn(payload, request, response)
                else:
                    yield from self._heavy(job, call, incoming, response, messages, context)
                    response, unsent = pb.StreamResponse(), 0
                self._gate.record(_METHODS[name], "OK", started)
            except grpc.RpcError:
                raise
            except Exception as failure:
                refusal = self._gate.refused(_METHODS.get(name or "", "Stream"), failure, started)
                error = result.error
                error.code, error.reason, error.message = refusal.code, refusal.reason, refusal.message
                if refusal.retry_after is not None:
                    error.retry_after = refusal.retry_after
                    unsent = wire.CHUNK_BYTES  # say so at once, not after the next call has waited too
            if unsent >= wire.CHUNK_BYTES:
                yield response.SerializeToString()
                response, unsent = pb.StreamResponse(), 0
        if response.results:
            yield response.SerializeToString()

    def _allocate(self, call: pb.Call) -> list[Array]:
        declared = list(chunks.declared(call))
        if len(declared) > 2 * MAX_LAYERS + 2:
            raise invalid("BAD_LAYER", f"A stack has at most {MAX_LAYERS:,} layers.")
        try:
            size = sum(tensors.layout(tensor)[2] for tensor in declared)
        except InvalidInput as fault:
            raise invalid(fault.reason, f"A tensor is malformed: {fault}.") from None
        if size > self._limits.max_call_mib * wire.MIB:
            raise too_large("The request", size, self._limits.max_call_mib * wire.MIB)
        return chunks.allocate(call)

    def _heavy(
        self,
        job: Job,
        call: pb.Call,
        incoming: list[Array],
        response: pb.StreamResponse,
        messages: Iterator[bytes],
        context: grpc.ServicerContext,
    ) -> Iterator[bytes]:
        """Holds the job's memory from before its first chunk is read until its last is sent."""
        affinity.release()
        result, may_chunk = response.results[-1], call.accept_chunks and not job.as_values
        in_transit = sum(array.nbytes for array in incoming) + (0 if may_chunk else MESSAGE_COPIES * job.result)
        with self._compute.room_for(job, in_transit):
            try:
                chunks.fill(incoming, self._watched(messages, context))
            except (InvalidInput, DecodeError, StopIteration) as fault:
                raise invalid("BAD_TENSOR", f"The call's chunks do not fill its tensors. {fault}") from None
            outgoing = self._compute.run(job, getattr(result, call.WhichOneof("request") or ""), context)
            large = chunks.pack(outgoing) if may_chunk else []
            if not may_chunk:
                encode(job, outgoing)
            result.chunked = bool(large)
            yield from self._watched(chain([response.SerializeToString()], chunks.split(large)), context)

    def _watched(self, messages: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        """Lets the gate see how long the caller takes over each message."""
        stalled = self._gate.stalled
        try:
            stalled[context] = time.monotonic()
            for message in messages:
                yield message
                stalled[context] = time.monotonic()
        finally:
            del stalled[context]
