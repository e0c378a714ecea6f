"""What a function's compiled code shows without being run. It decides what is tried, never a verdict."""

from collections.abc import Iterator
from types import CodeType
from typing import Any

from layerlab.harness.names import layers_named, suggests

_EFFECTS = ("open", "save", "dump", "write", "to_csv", "show", "system", "url", "mkdir", "makedirs", "remove", "unlink")
_LONG_LOOP = 50
_LONGEST_WORD = 15


def _code(function: object, part: str) -> tuple[Any, ...]:
    return getattr(getattr(function, "__code__", None), part, ())


def names_in(function: object) -> tuple[str, ...]:
    """The globals and attributes that it uses."""
    return _code(function, "co_names")


def all_names(code: CodeType) -> Iterator[str]:
    """The same for compiled code, with the functions and classes inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from all_names(constant)


def makes_functions(function: object) -> bool:
    """Whether it has functions inside, as a factory of closures does."""
    inner = [constant.co_name for constant in _code(function, "co_consts") if hasattr(constant, "co_name")]
    return any(name == "<lambda>" or not name.startswith("<") for name in inner)


def has_effects(value: object) -> bool:
    """Whether a function, or a class's constructor, looks as if it writes or trains. No guess calls it."""
    is_class = isinstance(value, type)
    function = getattr(value, "__init__", None) if is_class else value
    names, numbers = names_in(function), [c for c in _code(function, "co_consts") if type(c) is int]
    long_loop = not is_class and "range" in names and max(numbers, default=0) >= _LONG_LOOP
    trains = not is_class and any(suggests(name, "repeats") for name in (*_code(function, "co_varnames"), *names))
    return long_loop or trains or any(name.startswith(_EFFECTS) for name in names)


def spelling(owner: object, layer: str) -> str:
    """How a class that chooses its activation by a word spells this one."""
    methods = vars(owner).values() if isinstance(owner, type) else ()
    for constant in (constant for method in methods for constant in _code(method, "co_consts")):
        for word in constant if isinstance(constant, tuple | frozenset) else [constant]:
            if isinstance(word, str) and len(word) <= _LONGEST_WORD and layers_named(word) == {layer}:
                return word
    return layer
