"""Sentences for learners, kept apart from their values so that a reader can translate them."""

from collections.abc import Iterable

from layerlab.v1.report_pb2 import SEVERITY_ERROR, SEVERITY_NOTE, Finding, Frame, Text


def say(template: str, /, **values: object) -> Text:
    """`make messages` collects the first argument of every call, so it must be a literal."""
    return Text(template=template, values={name: printable(str(value)) for name, value in values.items()})


def printable(text: str) -> str:
    """Protobuf refuses lone surrogates, which a learner's text can hold."""
    return text.encode(errors="replace").decode()


def error(*sentences: Text, part: str = "", mistake: str = "", frames: Iterable[Frame] = ()) -> Finding:
    return Finding(severity=SEVERITY_ERROR, part=part, mistake=mistake, sentences=sentences, frames=frames)


def note(*sentences: Text, part: str = "", mistake: str = "", frames: Iterable[Frame] = ()) -> Finding:
    return Finding(severity=SEVERITY_NOTE, part=part, mistake=mistake, sentences=sentences, frames=frames)
