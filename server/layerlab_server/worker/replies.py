"""Reads a sandbox's reply. Submitted code can forge every byte of it."""

import re
import string
from collections.abc import MutableSequence

from google.protobuf.message import DecodeError, Message

from layerlab.harness.records import Attempt
from layerlab.v1 import check_pb2 as pb
from layerlab.v1.report_pb2 import SEVERITY_ERROR, SEVERITY_NOTE, Finding, Frame, Text

MAX_TEXT, MAX_NAME, MAX_ITEMS, MAX_LIBRARIES = 1000, 200, 12, 200

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read(reply: bytes) -> Attempt:
    """Arrays as they came, and every text cut to size. Raises a ValueError if the reply is malformed."""
    try:
        message = pb.Attempt.FromString(reply)
    except DecodeError as error:
        raise ValueError("the reply is not an attempt") from error
    message.DiscardUnknownFields()  # or they would be stored with the report
    del message.libraries[MAX_LIBRARIES:]
    del message.remarks[MAX_ITEMS:]
    for finding in message.remarks:
        _bound_finding(finding)
    attempt = Attempt.read(message)
    for reading in attempt.readings:
        reading.entry, reading.file = _cut(reading.entry, MAX_NAME), _cut(reading.file, MAX_NAME)
        if len(reading.conventions) > 4 * MAX_ITEMS:
            raise ValueError("a reading has too many conventions")
        reading.conventions = {_cut(key, MAX_NAME): _cut(value, MAX_NAME) for key, value in reading.conventions.items()}
        for observation in reading.observations.values():
            for fault in observation.faults.values():
                _bound(fault, kind=MAX_NAME, message=MAX_TEXT, shapes=MAX_TEXT)
                _bound_frames(fault.frames)
    return attempt


def _bound_finding(finding: Finding) -> None:
    if finding.severity not in (SEVERITY_ERROR, SEVERITY_NOTE):
        raise ValueError("a remark has no severity")
    _bound(finding, part=MAX_NAME, mistake=MAX_NAME)
    _bound_frames(finding.frames)
    del finding.sentences[MAX_ITEMS:]
    for sentence in finding.sentences:
        _bound_sentence(sentence)


def _bound_sentence(sentence: Text) -> None:
    """A template is formatted later, so it may hold only plain gaps, such as `{name}`, that have values."""
    if len(sentence.template) > MAX_TEXT:
        raise ValueError("a remark's template is too long")
    gaps = []
    for _, gap, style, conversion in string.Formatter().parse(sentence.template):
        if gap is not None:
            if style or conversion or not gap.isidentifier() or gap not in sentence.values or len(gaps) == MAX_ITEMS:
                raise ValueError("a remark's template is malformed")
            gaps.append(gap)
    values = {gap: _cut(sentence.values[gap], MAX_TEXT) for gap in gaps}
    sentence.CopyFrom(Text(template=_cut(sentence.template, MAX_TEXT), values=values))


def _bound_frames(frames: MutableSequence[Frame]) -> None:
    del frames[:-MAX_ITEMS]  # the innermost matter most
    for frame in frames:
        _bound(frame, file=MAX_NAME, function=MAX_NAME, code=MAX_NAME)


def _bound(message: Message, /, **lengths: int) -> None:
    for field, length in lengths.items():
        setattr(message, field, _cut(getattr(message, field), length))


def _cut(text: str, length: int) -> str:
    return _CONTROL.sub(" ", text if len(text) <= length else text[: length - 1] + "…")
