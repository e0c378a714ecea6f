"""Text that people typed: compared loosely, and made safe to list or to put in a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable


def key(text: str) -> str:
    """What is left of a heading or a name when case, width, spaces and punctuation do not count."""
    return re.sub(r"[^\w\udc80-\udcff]|_", "", unicodedata.normalize("NFKC", text).casefold())


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).strip()


def some(items: Iterable[object], most: int = 10) -> str:
    """A list short enough for one line of a message."""
    names = [str(item) for item in items]
    return "; ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and some split cells at `;` or a tab."""
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", cell)
