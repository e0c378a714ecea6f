"""Blackboard Learn: the assignment's download, with a receipt beside the files of each attempt."""

import os
import re
from collections.abc import Sequence
from datetime import datetime

from layerlab.lms.people import Person
from layerlab.lms.upload import Upload

_PATH = re.compile(r"(?P<who>[^/_]*_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<path>.+)|\.txt)")


def upload(path: str) -> Upload | None:
    """`student` is the title and the login together: either may hold `_`, so one path cannot part them."""
    found = _PATH.fullmatch(path)
    if not found:
        return None
    try:
        time = datetime(*map(int, found["time"].split("-")))  # type: ignore[arg-type]
    except ValueError:
        return None
    return Upload(found["who"], found["path"] or "", attempt=time, receipt=not found["path"])


def title(whos: Sequence[str]) -> str:
    """What everyone's title and login start with, up to the `_` between them."""
    return "".join(os.path.commonprefix(whos).rpartition("_")[:2])  # noqa: RUF071 (these are not paths)


def student(receipt: str) -> Person | None:
    found = re.search(r"^Name: (.*) \((\S+)\)\s*$", receipt, re.MULTILINE)
    return Person(found[2], found[1]) if found else None


def original_names(receipt: str) -> dict[str, str]:
    """The student's own name for each file, by the name that it has in the download."""
    pairs = re.findall(r"Original filename: (.+?)\s*\n\s*Filename: (.+?)\s*$", receipt, re.MULTILINE)
    return {stored: re.split(r"[/\\]", original)[-1] or stored for original, stored in pairs}
