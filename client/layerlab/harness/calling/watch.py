"""Which of the learner's functions run during a call?"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from types import FrameType

from layerlab.harness.source import is_own


@contextlib.contextmanager
def watching(listener: Callable[[FrameType, str], object]) -> Iterator[None]:
    """Tells the listener of each `call` of the learner's own functions, and each `return`."""
    profiler = sys.getprofile()
    sys.setprofile(lambda frame, event, _: is_own(frame) and listener(frame, event))
    try:
        yield
    finally:
        sys.setprofile(profiler)


def names_called(action: Callable[[], object]) -> list[str]:
    """The learner's classes and functions that run during the action, any of which may be to blame for its result."""
    names: set[str] = set()

    def record(frame: FrameType, event: str) -> None:
        if event == "call":
            names.update((frame.f_code.co_qualname.partition(".")[0], type(frame.f_locals.get("self")).__name__))

    with watching(record):
        action()
    return sorted(names - {"NoneType"})
