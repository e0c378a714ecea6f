"""Reads a sandbox's reply. Submitted code can forge every byte of it."""

import re
import string
from collections.abc import MutableSequence

from google.protobuf.message import DecodeError, Message

from layerlab.harness.records import MAX_READINGS, Attempt
from layerlab.v1 import check_pb2 as pb
from layerlab.v1.report_pb2 import SEVERITY_ERROR, SEVERITY_NOTE, Finding, Frame, Text

MAX_TEXT, MAX_NAME, MAX_ITEMS, MAX_ENTRIES = 1000, 200, 12, 256

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def read(reply: bytes) -> Attempt:
    """Arrays as they came, and every text cut to size. Raises a ValueError if the reply is malformed."""
    try:
        message = pb.Attempt.FromString(reply)
    except DecodeError as error:
        raise ValueError("the reply is not an attempt") from error
    message.DiscardUnknownFields()  # or they would be stored with the report
    del message.libraries[MAX_ENTRIES:]
    del message.remarks[MAX_ITEMS:]
    for finding in message.remarks:
        _bound_finding(finding)
    for reading in message.readings[:MAX_READINGS]:  # with more, the next line refuses it
        _bound_reading(reading)
    return Attempt.read(message)


def _bound_reading(reading: pb.Reading) -> None:
    _bound(reading, entry=MAX_NAME, file=MAX_NAME)
    reading.uses[:] = [_cut(name, MAX_NAME) for name in reading.uses[:MAX_ENTRIES]]
    if max(len(reading.conventions), len(reading.observations)) > MAX_ENTRIES:
        raise ValueError("a reading has too many conventions or cases")
    for key, value in list(reading.conventions.items()):
        reading.conventions[key] = _cut(value, MAX_NAME)
    for observation in reading.observations.values():
        if max(len(observation.results), len(observation.faults)) > MAX_ENTRIES:
            raise ValueError("a case has too many results or faults")
        for fault in observation.faults.values():
            _bound(fault, kind=MAX_NAME, message=MAX_TEXT, shapes=MAX_TEXT)
            _bound_frames(fault.frames)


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
    gaps: list[str] = []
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
