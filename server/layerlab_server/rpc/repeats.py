"""Answers a light call that differs only in its numbers from one that has passed every check."""

from typing import NamedTuple

from layerlab.transport.frames import Frame, Habits, can_frame
from layerlab.v1 import compute_pb2 as pb
from layerlab_server.engine import rows
from layerlab_server.rpc.cache import Cache

_KINDS_OF_ONE_LENGTH = 8


class _Known(NamedTuple):
    method: str
    separate: bool
    stack_id: str
    request: Frame
    response: Frame


class Repeats:
    """One stream's."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._by_length: Habits[list[_Known]] = Habits()

    def answer(self, payload: bytes) -> tuple[str, bytes] | None:
        """The method and the serialized response, if the call is a repeat."""
        for method, separate, stack_id, request, response in self._by_length.get(len(payload)) or ():
            if (arrays := request.read(payload)) and (network := self._cache.get(stack_id)):
                if method == "Backward":
                    grad_input, grad_params = network.backward(*arrays)
                    return method, response.fill([grad_input, *grad_params])
                (x,) = arrays
                return method, response.fill([rows.forward_separately(network, x) if separate else network.forward(x)])
        return None

    def learn(self, payload: bytes, request: pb.StreamRequest, response: pb.StreamResponse) -> None:
        """`response` is the whole answer to a request of one light call."""
        call, result = request.calls[0], response.results[0]
        if not (result.HasField("forward") or result.HasField("backward")):
            return
        method, body = ("Forward", call.forward) if call.HasField("forward") else ("Backward", call.backward)
        network = self._cache.get(body.stack_id)
        if body.layers or not network or not self._by_length.recurs(len(payload)):
            return
        request.DiscardUnknownFields()
        if can_frame(request) and can_frame(response):
            frame = Frame(request)
            arrays = frame.read(payload)  # None if the client writes its fields in another way
            if arrays and arrays[0].size <= rows.block_size(network, arrays[0]):
                known = _Known(method, call.forward.separate, body.stack_id, frame, Frame(response))
                self._by_length[len(payload)] = [known, *(self._by_length[len(payload)] or [])][:_KINDS_OF_ONE_LENGTH]
