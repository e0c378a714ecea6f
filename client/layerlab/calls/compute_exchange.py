"""Carries compute requests over a stream, one or many to a message, until each has its outcome."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from layerlab import errors, tensors
from layerlab.calls.compute_messages import Request
from layerlab.transport import chunks, wire
from layerlab.transport.affinity import affinity
from layerlab.transport.connection import Connection
from layerlab.transport.stream import Stream
from layerlab.v1.compute_pb2 import CallResult, StreamResponse
from layerlab.v1.tensor_pb2 import Tensor

_NOT_HELD = "STACK_NOT_FOUND"


def one(connection: Connection, request: Request) -> Any:
    def exchange(stream: Stream) -> Any:
        reply = _ask(stream, request.payload, request)
        outcome = _outcome(StreamResponse.FromString(reply).results[0], request, stream)
        if isinstance(outcome, errors.Error) and outcome.retry_after is not None:
            raise outcome
        return outcome

    outcome = connection.converse(exchange)
    if not isinstance(outcome, errors.Error):
        return outcome
    if outcome.reason == _NOT_HELD and request.resident:
        return one(connection, request.with_weights())
    raise outcome


def many(connection: Connection, requests: Iterator[Request]) -> list[Any]:
    """Each request's value, or its Error. Requests are built only as they are sent."""
    outcomes: list[Any] = []
    batch: list[Request] = []
    size = 0
    for request in requests:
        batch.append(request)
        size += len(request.payload)
        if request.large or size >= wire.CHUNK_BYTES or len(batch) == wire.CALLS_PER_MESSAGE:
            outcomes += _settle(connection, batch)
            batch, size = [], 0
    return outcomes + _settle(connection, batch)


def _settle(connection: Connection, batch: Sequence[Request]) -> list[Any]:
    outcomes: dict[int, Any] = {}
    pending = dict(enumerate(batch))

    def exchange(stream: Stream) -> None:
        """What has been answered is not sent again, should this be retried."""
        sent = list(pending.items())
        replies = chain([_ask(stream, b"".join(request.payload for _, request in sent), sent[-1][1])], stream.replies)
        results = (result for reply in replies for result in StreamResponse.FromString(reply).results[:])
        for index, request in sent:
            outcomes[index] = outcome = _outcome(next(results), request, stream)
            if isinstance(outcome, errors.Error) and outcome.retry_after is not None:
                raise outcome
            del pending[index]

    while pending:
        connection.converse(exchange)
        restored = set()
        for index, request in enumerate(batch):
            outcome = outcomes[index]
            if isinstance(outcome, errors.Error) and outcome.reason == _NOT_HELD and request.resident:
                if request.resident.stack_id in restored:
                    pending[index] = request
                    continue
                restored.add(request.resident.stack_id)
                (outcomes[index],) = _settle(connection, [request.with_weights()])
    return [outcomes[index] for index in range(len(batch))]


def _ask(stream: Stream, payload: bytes, last: Request) -> bytes:
    return stream.ask(payload, chunks.split(last.large) if last.large else None)


def _outcome(result: CallResult, request: Request, stream: Stream) -> Any:
    if result.HasField("error"):
        if request.large:
            stream.close()  # rather than send the rest of the chunks for nothing
        error = result.error
        return errors.from_status(error.code, error.reason, error.message, error.retry_after or None)
    if not result.chunked:
        return request.finish(result, _writable)
    affinity.release()
    arrays = chunks.allocate(result)
    chunks.fill(arrays, stream.replies)
    return request.finish(result, chunks.in_turn(arrays))


def _writable(tensor: Tensor) -> tensors.Array:
    return tensors.decode(tensor).copy()
