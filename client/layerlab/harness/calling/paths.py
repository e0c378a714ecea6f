"""Finds, reads and writes the numbers inside a learner's objects, wherever they are kept."""

from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from layerlab.harness.names import suggests
from layerlab.tensors import Array

Path = tuple[Any, ...]  # attributes, keys and indices, as in ("layer", "params", "W")
EACH = ...  # a step in a path: every item of a list, as with a layer that is a list of neurons

_MAX_DEPTH = 7
_MAX_ITEMS = 256
_NUMBERS = (int, float, np.number, np.bool_)


def is_torch(value: object) -> bool:
    return hasattr(type(value), "detach")


def as_array(value: Any) -> Array | None:
    """A float copy of a number, an array, a tensor or a nested list; None for anything else."""
    if type(value) is np.ndarray and value.dtype.char in "df":
        return value.copy()
    if is_torch(value):
        value = value.detach().cpu().numpy()
    elif isinstance(value, list) and value and is_torch(value[0]):
        value = [as_array(item) for item in value]
    if not isinstance(value, (np.ndarray, list, *_NUMBERS)):
        return None
    try:
        array = np.array(value)
        if array.dtype.kind not in "biufO" or (array.dtype.kind == "O" and any(v is None for v in array.flat)):
            return None
        return array if array.dtype == np.float32 else array.astype(float)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None


def children(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return {**value, **getattr(value, "__dict__", {})}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    if isinstance(value, list | tuple):
        return dict(enumerate(value[:_MAX_ITEMS]))
    if isinstance(value, FunctionType):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        return {name: cell.cell_contents for name, cell in cells if "empty" not in repr(cell)[-8:]}
    if is_torch(value):
        return {"grad": value.grad} if value.is_leaf else {}
    if isinstance(value, (type, ModuleType, str, *_NUMBERS)) or type(value) is np.ndarray or value is None:
        return {}
    shared = {k: v for k, v in vars(type(value)).items() if isinstance(v, dict | list | np.ndarray) and k[:2] != "__"}
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ()) if name[:1] != "_"}
    computed = [k for k, v in vars(type(value)).items() if isinstance(v, property) and suggests(k, "gradient")]
    return shared | slots | {name: _property(value, name) for name in computed} | getattr(value, "__dict__", {})


def _property(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except Exception:  # there is nothing to work it out from yet
        return None


def walk(value: Any, path: Path, seen: set[int] | None = None) -> Iterator[tuple[Path, Array | None]]:
    """Each array in the value, once, with its path; and None for each place that holds None."""
    seen = set() if seen is None else seen
    if value is None:
        yield path, None
    elif isinstance(value, _NUMBERS):
        yield path, np.array(float(value))
    elif id(value) not in seen and len(path) <= _MAX_DEPTH:
        seen.add(id(value))
        array = as_array(value)
        if array is not None:
            yield path, array
        if isinstance(value, list):
            if array is not None and (not value or isinstance(value[0], (list, *_NUMBERS))):
                return
            yield from _across(value, path)
        for key, child in children(value).items():
            yield from walk(child, (*path, key), seen)


def arrays_in(value: Any, path: Path, seen: set[int] | None = None) -> dict[Path, Array]:
    return {path: array for path, array in walk(value, path, seen) if array is not None}


def _across(items: list[Any], path: Path) -> Iterator[tuple[Path, Array]]:
    if 1 < len(items) <= _MAX_ITEMS and all(type(item) is type(items[0]) for item in items):
        for key, child in children(items[0]).items():
            if as_array(child) is not None and (array := as_array(fetch(items, (EACH, key)))) is not None:
                yield (*path, EACH, key), array


def fetch(value: Any, path: Path) -> Any:
    """What is at the path, or None."""
    for index, key in enumerate(path):
        if key is EACH:
            return [fetch(item, path[index + 1 :]) for item in value] if isinstance(value, list) else None
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(key, int):
            value = value[key] if isinstance(value, list | tuple) and key < len(value) else None
        elif isinstance(value, FunctionType):
            value = children(value).get(key)
        else:
            value = getattr(value, str(key), None)
    return value


def put(root: Any, path: Path, array: Array) -> None:
    """Write in place where that can be done, so that the learner's dtype and aliases are kept."""
    if EACH in path:
        at = path.index(EACH)
        for item, row in zip(fetch(root, path[:at]), array, strict=True):
            put(item, path[at + 1 :], np.asarray(row))
        return
    old = fetch(root, path)
    if isinstance(old, np.ndarray) and old.shape == array.shape and old.dtype.kind == "f" and old.flags.writeable:
        old[...] = array
    elif is_torch(old):
        old.data = old.new_tensor(array)
    elif isinstance(old, list):
        old[:] = list(array.copy()) if old and isinstance(old[0], np.ndarray) else array.tolist()
    else:
        assign(root, path, array.copy() if array.ndim else float(array))


def assign(root: Any, path: Path, value: object) -> None:
    parent = fetch(root, path[:-1])
    if isinstance(parent, dict | list):
        parent[path[-1]] = value
    else:
        setattr(parent, path[-1], value)


def label(path: Path) -> str:
    """The names along a path, for `suggests`."""
    return "_".join(key for key in path[1:] if isinstance(key, str))


def show(path: Path) -> str:
    return "".join(
        "[:]" if key is EACH else f"[{key}]" if isinstance(key, int) else f".{key}" for key in path[1:]
    ).lstrip(".")
