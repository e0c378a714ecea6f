"""Blackboard Learn: the assignment's download, with a receipt beside the files of each attempt."""

import re
from datetime import datetime

from layerlab.lms.upload import Upload

_PATH = re.compile(r"(?P<who>[^/]+_[^/]+)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<path>.+)|\.txt)")


def upload(path: str) -> Upload | None:
    """`student` is the title and the login together: either may hold `_`, so only the receipt can part them."""
    found = _PATH.fullmatch(path)
    if not found:
        return None
    try:
        time = datetime(*map(int, found["time"].split("-")))  # type: ignore[arg-type]
    except ValueError:
        return None
    return Upload(found["who"], found["path"] or "", attempt=time, receipt=not found["path"])


def student(who: str, receipt: str) -> tuple[str, str]:
    """The login and the name."""
    found = re.search(r"^Name: (.*) \(([^()]+)\)\s*$", receipt, re.MULTILINE)
    return (found[2], found[1]) if found else (who.rpartition("_")[2], "")


def original_names(receipt: str) -> dict[str, str]:
    """The student's own name for each file, by the name that it has in the download."""
    pairs = re.findall(r"Original filename: (.+?)\s*\n\s*Filename: (.+?)\s*$", receipt, re.MULTILINE)
    return {stored: re.split(r"[/\\]", original)[-1] or stored for original, stored in pairs}
