"""A learner's live objects as a scope: classes, instances, functions and modules."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from layerlab.harness.live.preserve import preserved
from layerlab.harness.live.reach import classes_of, functions_of, globals_used
from layerlab.harness.names import layers_named, stage
from layerlab.harness.scope import Definition
from layerlab.v1.report_pb2 import Finding


class Live:
    problems: Sequence[tuple[Finding, frozenset[str]]] = ()

    def __init__(self, *objects: object) -> None:
        self._objects: dict[str, Any] = {}
        self.picked = not any(isinstance(item, ModuleType) for item in objects)  # by the user, one by one
        for index, item in enumerate(objects):
            item = item.__self__ if isinstance(item, MethodType) else item
            if isinstance(item, ModuleType):
                self._objects |= {name: value for name, value in vars(item).items() if _belongs(name, value, item)}
            else:
                self._objects[_name(item, index)] = item
        for function in [item for item in objects if isinstance(item, FunctionType)]:
            self._objects |= _derivatives(function, list(self._objects))
        self.definitions = [_definition(name, value) for name, value in self._objects.items()]

    def with_neighbours(self) -> "Live":
        """Adds the layers that are defined beside these objects, which a container is to be filled with."""
        named = (item for space in self._globals() for item in space.items())
        near = [value for name, value in named if isinstance(value, type) and layers_named(name)]
        return Live(*self._objects.values(), *dict.fromkeys(near))

    def load(self, definition: Definition) -> object:
        return self._objects[definition.name]

    def libraries(self, definition: Definition) -> frozenset[str]:
        if definition.name not in self._objects:  # perhaps a package that their modules import
            imported = any(isinstance(space.get(definition.name), ModuleType) for space in self._globals())
            return frozenset([definition.name] if imported else [])
        value = self._objects[definition.name]
        used = [space.get(name) for space, name in globals_used([value])] + list(classes_of(value))
        names = (item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", None) for item in used)
        return frozenset(name for name in names if isinstance(name, str) and name.startswith("torch"))

    def preserved(self) -> AbstractContextManager[None]:
        return preserved(list(self._objects.values()))

    def _globals(self) -> list[dict[str, Any]]:
        return [function.__globals__ for function in functions_of(list(self._objects.values()))]


def _belongs(name: str, value: object, module: ModuleType) -> bool:
    if isinstance(value, dict | partial):
        return bool(layers_named(name))
    if isinstance(value, np.vectorize):
        value = value.pyfunc
    home = getattr(value, "__module__", None) or ""
    return isinstance(value, type | FunctionType) and home.split(".")[0] == module.__name__.split(".")[0]


def _name(item: object, index: int) -> str:
    name = getattr(item, "__name__", type(item).__name__)
    if name.isidentifier() and name not in ("partial", "function"):
        return str(name)
    return next(
        (key for key, value in getattr(item, "__globals__", {}).items() if value is item and key[0] != "_"),
        ("f", "df", "g")[min(index, 2)],
    )


def _derivatives(function: FunctionType, known: list[str]) -> dict[str, Any]:
    """`check(sigmoid)` means its derivative too, if that stands beside it."""
    layers = layers_named(function.__name__)
    if not layers or any(
        stage(name) in ("backward", "derivative") for name in known if layers_named(name) in (layers, frozenset())
    ):
        return {}
    near = function.__globals__.items()
    return {
        n: v for n, v in near if callable(v) and layers_named(n) == layers and stage(n) in ("backward", "derivative")
    }


def _definition(name: str, value: object) -> Definition:
    if isinstance(value, type):
        return Definition(name, "class", members=frozenset(key for key, item in vars(value).items() if callable(item)))
    return Definition(name, "function" if hasattr(value, "__name__") and callable(value) else "value")
