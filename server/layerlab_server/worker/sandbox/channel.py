"""The sandbox's end of its one link with the outside: calls come in, and bytes go out."""

import os
import pickle
import struct

CHANNEL = 3  # the descriptor
HEADER = struct.Struct("<II")  # the call's serial number, and the length of what follows


def frame(serial: int, body: bytes) -> bytes:
    return HEADER.pack(serial, len(body)) + body


def send(serial: int, body: bytes) -> None:
    unsent = memoryview(frame(serial, body))
    while unsent:
        unsent = unsent[os.write(CHANNEL, unsent) :]


def answer_calls() -> None:
    """Pickle only ever travels inwards, from the side that is trusted."""
    while True:
        serial, length = HEADER.unpack(_read(HEADER.size))
        function, arguments = pickle.loads(_read(length))
        send(serial, function(*arguments))


def _read(length: int) -> bytes:
    pieces = []
    while length:
        pieces.append(os.read(CHANNEL, length))
        if not pieces[-1]:
            raise EOFError
        length -= len(pieces[-1])
    return b"".join(pieces)
