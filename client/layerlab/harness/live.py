"""A learner's live objects as a scope: classes, instances, functions and modules."""

import contextlib
import copy
import random
from collections.abc import Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from layerlab.harness.names import layers_named, stage
from layerlab.harness.scope import Definition
from layerlab.v1.report_pb2 import Finding

_MAX_SAVED_ELEMENTS = 1_000_000


class Live:
    problems: Sequence[tuple[Finding, frozenset[str]]] = ()

    def __init__(self, *objects: object) -> None:
        self._objects: dict[str, Any] = {}
        self.picked = not any(isinstance(item, ModuleType) for item in objects)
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
        spaces = [function.__globals__ for function in _functions(list(self._objects.values()))]
        near = [
            value for space in spaces for name, value in space.items() if isinstance(value, type) and layers_named(name)
        ]
        return Live(*self._objects.values(), *dict.fromkeys(near))

    def load(self, definition: Definition) -> object:
        return self._objects[definition.name]

    def libraries(self, definition: Definition) -> frozenset[str]:
        if definition.name not in self._objects:  # perhaps a package that their modules import
            spaces = [function.__globals__ for function in _functions(list(self._objects.values()))]
            return frozenset(
                [definition.name] * any(isinstance(space.get(definition.name), ModuleType) for space in spaces)
            )
        value = self._objects[definition.name]
        used = [space.get(name) for space, name in _reach([value])] + list(_classes(value))
        names = (item.__name__ if isinstance(item, ModuleType) else getattr(item, "__module__", None) for item in used)
        return frozenset(name for name in names if isinstance(name, str) and name.startswith("torch"))

    @contextlib.contextmanager
    def preserved(self) -> Iterator[None]:
        """Puts back the globals, class attributes and generators that calling the objects changes."""
        objects = list(self._objects.values())
        bound = [(space, name, space.get(name, self)) for space, name in _reach(objects)]
        classes = {cls: dict(vars(cls)) for item in objects for cls in _classes(item) if "torch" not in cls.__module__}
        held = [value for _, _, value in bound] + [value for space in classes.values() for value in space.values()]
        held += [value for function in _functions(objects) for value in function.__defaults__ or ()]
        contents = [(value, _contents(value)) for value in held]
        try:
            yield
        finally:
            for space, name, value in bound:
                space.pop(name, None) if value is self else space.update({name: value})
            for cls, space in classes.items():
                for name in [name for name, value in vars(cls).items() if space.get(name, self) is not value]:
                    setattr(cls, name, space[name]) if name in space else delattr(cls, name)
            for value, saved in contents:
                if saved is not None:
                    _restore(value, saved)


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


def _classes(value: object) -> Iterator[type]:
    kind = value if isinstance(value, type) else type(value)
    yield from (
        cls for cls in kind.__mro__ if cls.__module__.split(".")[0] not in ("builtins", "numpy", "abc", "typing")
    )


def _functions(objects: Sequence[object]) -> Iterator[FunctionType]:
    for item in objects:
        members = [value for cls in _classes(item) if "torch" not in cls.__module__ for value in vars(cls).values()]
        for value in (item, *members):
            value = value.pyfunc if isinstance(value, np.vectorize) else getattr(value, "__func__", value)
            if isinstance(value, FunctionType):
                yield value


def _reach(objects: Sequence[object]) -> list[tuple[dict[str, Any], str]]:
    """The globals that the objects' code names, and those that its helpers name."""
    found: dict[tuple[int, str], tuple[dict[str, Any], str]] = {}
    pending = list(_functions(objects))
    while pending:
        function = pending.pop()
        space = function.__globals__
        for name in _names(function.__code__):
            if (id(space), name) not in found:
                found[id(space), name] = space, name
                if name in space and getattr(space[name], "__module__", None) == function.__module__:
                    pending += _functions([space[name]])
    return list(found.values())


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _contents(value: object) -> Any:
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, np.random.RandomState):
        return value.get_state()
    if isinstance(value, random.Random):
        return value.getstate()
    small = isinstance(value, np.ndarray) and value.flags.writeable and value.size <= _MAX_SAVED_ELEMENTS
    return copy.copy(value) if small or type(value) in (dict, list) else None


def _restore(value: Any, saved: Any) -> None:
    if isinstance(value, np.random.Generator):
        value.bit_generator.state = saved
    elif isinstance(value, np.random.RandomState):
        value.set_state(saved)
    elif isinstance(value, random.Random):
        value.setstate(saved)
    elif isinstance(value, dict):
        value.clear()
        value.update(saved)
    else:
        value[slice(None) if isinstance(value, list) else ...] = saved
