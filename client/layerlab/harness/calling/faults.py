"""What an exception in a learner's code says: to the learner, and about whether we called it properly."""

import re
import traceback

from layerlab.harness.calling.paths import is_torch
from layerlab.harness.records import UNCALLABLE, UNWRITTEN
from layerlab.harness.scope import LoadError
from layerlab.harness.source import frames, is_own
from layerlab.harness.wording import printable
from layerlab.v1.check_pb2 import Fault

# A learner's `exit()` must not end the check, but Ctrl-C must.
FAILURES = (Exception, SystemExit)
_MAX_MESSAGE = 300


def fault(failure: BaseException) -> Fault:
    """Raises a `LoadError` again, since that is about the file and not about this call."""
    if isinstance(failure, LoadError):
        raise failure
    own = frames(failure.__traceback__)
    kind = UNWRITTEN if isinstance(failure, NotImplementedError) else type(failure).__name__
    kind = UNCALLABLE if isinstance(failure, ImportError) else kind
    shapes = _shapes(failure, own[-1].code) if own else ""
    return Fault(kind=kind, message=printable(str(failure).strip()[:_MAX_MESSAGE]), frames=own, shapes=shapes)


def is_learners(failure: BaseException) -> bool:
    """False when the failure may only mean that the code expects something that we did not give it."""
    own = frames(failure.__traceback__)
    if own and isinstance(failure, SystemExit):
        return True
    if not own or isinstance(failure, ImportError | AssertionError | KeyError) or own[-1].code.startswith("raise"):
        return False
    if isinstance(failure, AttributeError):
        given = type(failure.obj).__module__ in ("builtins", "numpy", "torch")
        return not given or str(failure).startswith("module ")
    return not re.search("NoneType|memoryview|not callable|unpack|indices", str(failure))


def _shapes(failure: BaseException, line: str) -> str:
    """The shape of each array that the failing line names."""
    stack = [frame for frame, _ in traceback.walk_tb(failure.__traceback__) if is_own(frame)]
    local = stack[-1].f_locals if stack else {}
    shown = []
    for name in dict.fromkeys(re.findall(r"self\.\w+|\w+", line)):
        owner, _, attribute = name.partition(".")
        value = getattr(local.get(owner), "__dict__", {}).get(attribute) if attribute else local.get(owner)
        if type(value).__name__ == "ndarray" or is_torch(value):
            shown.append(f"{name} {tuple(getattr(value, 'shape', ()))}")
    return ", ".join(shown)
