"""A check leaves the learner's session as it found it."""

import contextlib
import copy
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from layerlab.harness.live.reach import classes_of, functions_of, globals_used

_MAX_SAVED_ELEMENTS = 1_000_000
_UNSET = object()


@contextlib.contextmanager
def preserved(objects: Sequence[object]) -> Iterator[None]:
    """Puts back the globals, class attributes and generators that calling the objects changes."""
    bound = [(space, name, space.get(name, _UNSET)) for space, name in globals_used(objects)]
    classes = {cls: dict(vars(cls)) for item in objects for cls in classes_of(item) if "torch" not in cls.__module__}
    held = [value for _, _, value in bound] + [value for space in classes.values() for value in space.values()]
    held += [value for function in functions_of(objects) for value in function.__defaults__ or ()]
    contents = [(value, _contents(value)) for value in held]
    try:
        yield
    finally:
        for space, name, value in bound:
            if value is _UNSET:
                space.pop(name, None)
            else:
                space[name] = value
        for cls, space in classes.items():
            for name in [name for name, value in vars(cls).items() if space.get(name, _UNSET) is not value]:
                if name in space:
                    setattr(cls, name, space[name])
                else:
                    delattr(cls, name)
        for value, saved in contents:
            if saved is not None:
                _restore(value, saved)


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
