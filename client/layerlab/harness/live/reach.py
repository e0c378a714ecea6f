"""The learner's own classes, functions and globals that lie behind an object."""

from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from layerlab.harness.glance import all_names


def classes_of(value: object) -> Iterator[type]:
    kind = value if isinstance(value, type) else type(value)
    yield from (
        cls for cls in kind.__mro__ if cls.__module__.split(".")[0] not in ("builtins", "numpy", "abc", "typing")
    )


def functions_of(objects: Sequence[object]) -> Iterator[FunctionType]:
    for item in objects:
        members = [value for cls in classes_of(item) if "torch" not in cls.__module__ for value in vars(cls).values()]
        for value in (item, *members):
            value = value.pyfunc if isinstance(value, np.vectorize) else getattr(value, "__func__", value)
            if isinstance(value, FunctionType):
                yield value


def globals_used(objects: Sequence[object]) -> list[tuple[dict[str, Any], str]]:
    """The globals that the objects' code names, and those that its helpers name."""
    found: dict[tuple[int, str], tuple[dict[str, Any], str]] = {}
    pending = list(functions_of(objects))
    while pending:
        function = pending.pop()
        space = function.__globals__
        for name in all_names(function.__code__):
            if (id(space), name) not in found:
                found[id(space), name] = space, name
                if name in space and getattr(space[name], "__module__", None) == function.__module__:
                    pending += functions_of([space[name]])
    return list(found.values())
