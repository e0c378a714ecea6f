"""What the examiner calls inside a sandbox, and what the fork server loads so that those calls are quick."""

import importlib
import random
import site
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from layerlab.harness import run
from layerlab.harness.records import Case
from layerlab.harness.source import GRADING_IMPORTS, Files
from layerlab.v1 import check_pb2 as pb

# The second row needs shared libraries of the system, which a sandbox cannot open.
_PRELOADED = (
    *("numpy.random", "numpy.linalg", "scipy.special", "abc", "copy", "dataclasses", "functools", "typing"),
    *("bz2", "ctypes", "decimal", "hashlib", "lzma", "uuid", "zlib"),
)

_scope: Files


def preload() -> None:
    site.setquit()  # `exit` and `quit`, as a learner's own Python has them
    for module in _PRELOADED:
        with suppress(ImportError):
            importlib.import_module(module)


def read(files: dict[str, bytes]) -> bytes:
    """Parses the submission. None of its code runs yet."""
    global _scope
    _scope = Files(files, allowed_imports=GRADING_IMPORTS)
    return b"%d" % len(_scope.definitions)


def attempt(exercise: bytes, cases: Sequence[Case], seed: int) -> bytes:
    """`seed` is only for the submission's own random numbers, so that a regrade draws the same ones."""
    random.seed(seed)
    np.random.seed(seed)
    reply = pb.Attempt()
    try:
        run.attempt(_scope, pb.Exercise.FromString(exercise), list(cases)).write(reply)
    except Exception as failure:
        reply.Clear()
        run.our_failure(failure).write(reply)
    return reply.SerializeToString()
