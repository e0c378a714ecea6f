"""Large tensors travel on a stream as chunks, straight from one array into another.

Inside a message, gRPC and protobuf would copy all of a tensor some five times on each side.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from google.protobuf.message import Message

from layerlab import tensors
from layerlab.errors import InvalidInput
from layerlab.tensors import Array
from layerlab.transport.wire import CHUNK_BYTES
from layerlab.v1.compute_pb2 import StreamRequest
from layerlab.v1.tensor_pb2 import Tensor

Read = Callable[[Tensor], Array]
Outgoing = list[tuple[Array, Tensor]]  # arrays and the messages that are to carry them, in the order of the fields

# What stands before a full chunk on the wire. It is the same in a StreamResponse.
_HEADER = StreamRequest(chunk=bytes(CHUNK_BYTES)).SerializeToString()[:-CHUNK_BYTES]


def pack(outgoing: Outgoing) -> list[Array]:
    """Puts small arrays into their messages. Large ones are only described there, and returned for `split`."""
    size = 0
    for array, _ in outgoing:
        size += array.nbytes
    if size > CHUNK_BYTES:
        return [tensors.describe(array, into) for array, into in outgoing]
    for array, into in outgoing:
        tensors.encode(array, into)
    return []


def split(arrays: Iterable[Array]) -> Iterator[bytes]:
    for array in arrays:
        data = _bytes_of(np.ascontiguousarray(array))
        for start in range(0, len(data), CHUNK_BYTES):
            chunk = data[start : start + CHUNK_BYTES]
            full = len(chunk) == CHUNK_BYTES
            yield _HEADER + chunk if full else StreamRequest(chunk=bytes(chunk)).SerializeToString()


def declared(message: Message) -> Iterator[Tensor]:
    """Every tensor in a message, in the order of the fields."""
    if isinstance(message, Tensor):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from declared(inner)


def allocate(message: Message) -> list[Array]:
    """Arrays for `fill`. They take no memory until then."""
    return [np.empty(*tensors.layout(tensor)[:2]) for tensor in declared(message)]


def in_turn(arrays: Iterable[Array]) -> Read:
    """Stands in for `tensors.decode`, for a reader that goes through the fields in order."""
    remaining = iter(arrays)
    return lambda _: next(remaining)


def fill(arrays: Iterable[Array], messages: Iterator[bytes]) -> None:
    for array in arrays:
        unfilled = _bytes_of(array)
        while unfilled:
            message = next(messages)
            full = len(message) == len(_HEADER) + CHUNK_BYTES and message.startswith(_HEADER)
            chunk = memoryview(message)[len(_HEADER) :] if full else StreamRequest.FromString(message).chunk
            if not 0 < len(chunk) <= len(unfilled):
                raise InvalidInput(
                    f"A chunk of 1 to {len(unfilled):,} bytes was due, but {len(chunk):,} came.", "BAD_TENSOR"
                )
            unfilled[: len(chunk)] = chunk
            unfilled = unfilled[len(chunk) :]


def _bytes_of(contiguous: Array) -> memoryview:
    return contiguous.reshape(-1).view(np.uint8).data
