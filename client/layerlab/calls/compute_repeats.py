"""The short way for a small call to an uploaded stack, once one of the same shapes has been answered."""

from collections.abc import Callable, Hashable
from typing import cast

from layerlab.calls.compute_exchange import one
from layerlab.calls.compute_messages import Request
from layerlab.stacks import Resident
from layerlab.tensors import DTYPES, Array
from layerlab.transport.chunks import Read, declared
from layerlab.transport.connection import Connection
from layerlab.transport.frames import Frame, Habits, can_frame
from layerlab.transport.stream import Stream
from layerlab.v1.compute_pb2 import CallResult, StreamResponse

_known: Habits[tuple[Frame, Frame]] = Habits()


def outputs(
    connection: Connection, key: Hashable, build: Callable[..., Request], net: Resident, *arrays: Array
) -> list[Array]:
    """The reply's tensors, in order. `key` holds the stack's id, and each array's shape and dtype."""
    if frames := _known.get(key):
        payload = frames[0].fill(arrays)

        def exchange(stream: Stream) -> list[Array] | None:
            found = frames[1].read(stream.ask(payload))
            if found is None:  # an error, most likely: ask again the long way
                stream.close()
            return found

        if found := connection.converse(exchange):
            return found

    def finish(result: CallResult, read: Read) -> list[Array]:
        if not (request.large or result.chunked) and _known.recurs(key):
            response = StreamResponse(results=[result])
            unconverted = all(array.dtype in DTYPES.values() for array in arrays)
            if unconverted and can_frame(request.message) and can_frame(response):
                _known[key] = Frame(request.message), Frame(response)
        return [read(tensor) for tensor in declared(result)]

    request = build(net, *arrays)
    request.finish = finish
    try:
        return cast(list[Array], one(connection, request))
    finally:
        del request.finish  # a cycle would keep the arrays alive
