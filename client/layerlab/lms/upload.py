"""What each system's `upload` function makes of a path."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Upload:
    """What the path of one file in a download says about it."""

    student: str
    path: str  # as the student named it
    name: str = ""
    order: int = 0  # higher for a later upload
    late: bool = False
    attempt: datetime | None = None  # when its attempt was handed in, by the LMS's own clock
    receipt: bool = False  # the LMS wrote this file, not the student
