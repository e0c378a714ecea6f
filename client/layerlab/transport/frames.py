"""Spares a loop of like calls the building and checking of each message, which costs more than a small layer does.

Messages that differ only in their tensors' numbers have all their other bytes in common: their frame.
"""

from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from google.protobuf.message import Message

from layerlab import tensors
from layerlab.tensors import Array
from layerlab.transport.chunks import declared

T = TypeVar("T")

_REMEMBERED = 64


def can_frame(message: Message) -> bool:
    return all(tensor.data for tensor in declared(message))


class Frame:
    def __init__(self, example: Message) -> None:
        """Protobuf itself shows where the numbers go: there, two messages with different numbers differ."""
        zeros, ones = _serialized_with(b"\0", example), _serialized_with(b"\1", example)
        differs = np.frombuffer(zeros, np.uint8) != np.frombuffer(ones, np.uint8)
        edges = [0, *np.flatnonzero(np.diff(differs, prepend=False, append=False)).tolist(), len(zeros)]
        self._size = len(zeros)
        self._pieces = [(zeros[start:end], start) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        self._gaps = [
            (*tensors.layout(tensor)[:2], start) for tensor, start in zip(declared(example), edges[1:-1:2], strict=True)
        ]
        self._parts = [part for piece, _ in self._pieces for part in (piece, b"")][:-1]

    def fill(self, arrays: Sequence[Array]) -> bytes:
        """The serialized message with these arrays, which have the example's shapes and dtypes."""
        parts: list[Any] = self._parts.copy()
        parts[1::2] = map(np.ascontiguousarray, arrays)
        return b"".join(parts)

    def read(self, payload: bytes) -> list[Array] | None:
        """The arrays in a serialized message, or None if it has another frame."""
        if len(payload) != self._size:
            return None
        for piece, start in self._pieces:
            if not payload.startswith(piece, start):
                return None
        return [np.ndarray(shape, dtype, payload, start).copy() for shape, dtype, start in self._gaps]


def _serialized_with(byte: bytes, example: Message) -> bytes:
    message = type(example)()
    message.CopyFrom(example)
    for tensor in declared(message):
        tensor.data = byte * len(tensor.data)
    return message.SerializeToString()


class Habits(dict[Hashable, T | None], Generic[T]):
    """What is known about the kinds of call seen lately."""

    def recurs(self, key: Hashable) -> bool:
        """Notes a sighting. Frames are not worth making for a call that comes once."""
        if key in self:
            return True
        if len(self) >= _REMEMBERED:
            self.clear()
        self[key] = None
        return False
