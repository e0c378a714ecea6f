"""Which of an object's functions does what?"""

import contextlib
from collections.abc import Sequence
from functools import cached_property
from types import FunctionType, SimpleNamespace
from typing import Any

from layerlab.harness.calling.arguments import Parameter, parameters
from layerlab.harness.calling.paths import Path
from layerlab.harness.glance import has_effects, names_in
from layerlab.harness.names import gives_both, stage
from layerlab.harness.scope import LoadError

_TORCH_BASES = ("torch.nn.modules.module", "torch.autograd.function", "torch._C")


def as_object(value: Any) -> Any:
    """Closures come in a tuple or a dict, or hang on one another; this makes them methods."""
    if isinstance(value, dict):
        return SimpleNamespace(**{str(key): item for key, item in value.items()})
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return SimpleNamespace(**value._asdict())
    if isinstance(value, tuple | list):
        unnamed = iter(("forward", "backward"))
        items = {}
        for index, item in enumerate(value):
            name = getattr(item, "__name__", "")
            items[name if stage(name) else next(unnamed, f"item{index}") if callable(item) else f"item{index}"] = item
        return SimpleNamespace(**items)
    return SimpleNamespace(forward=value, **vars(value)) if isinstance(value, FunctionType) else value


def is_autograd_function(owner: object) -> bool:
    return isinstance(owner, type) and hasattr(owner, "_backward_cls")


class Methods:
    def __init__(self, owner: Any, names: Sequence[str] = (), loose: bool = False) -> None:
        """`names` narrows the choice. When they are `loose` functions, the first is the one that was found."""
        self._owner, self._parameters = owner, dict[str, list[Parameter]]()
        self._stages = {name: stage(name) for name in names or _callables(owner)}
        if is_autograd_function(owner):
            self._stages = {"apply": "forward"}
        elif loose:
            self._stages[names[0]] = "forward"
        elif "step" in names:  # a class's `step` is an update, but `Activations.step` is the layer
            self._stages["step"] = "forward"
        self.backward = self._named("backward", "derivative")
        if loose:
            self.forward = list(names[:1])
        else:
            guessed = self._harmless("compute", "")
            self.forward = (self._named("forward") + guessed)[:4] + list(filter(gives_both, self.backward))

    def _named(self, *stages: str) -> list[str]:
        return [name for wanted in stages for name, its in self._stages.items() if its == wanted]

    def _harmless(self, *stages: str) -> list[str]:
        """Looking at a file's function loads it, so this waits until a stage is asked for."""
        found = []
        for name in self._named(*stages):
            with contextlib.suppress(LoadError):
                found += [] if has_effects(getattr(self._owner, name)) else [name]
        return found

    init = cached_property(lambda self: self._harmless("init"))
    add = cached_property(lambda self: self._harmless("add"))
    update = cached_property(lambda self: self._harmless("update"))
    clear = cached_property(lambda self: self._harmless("clear"))
    unknown = cached_property(lambda self: self._harmless("", "compute"))
    count = cached_property(lambda self: self._named("count"))

    def parameters(self, name: str) -> list[Parameter]:
        if name not in self._parameters:
            self._parameters[name] = self._read(name)
        return self._parameters[name]

    def touching(self, path: Path) -> list[str]:
        """The methods that might be an update, since they name the attribute at the start of a path."""
        names = self.unknown + self.backward if path[0] == "layer" else []
        return [name for name in names if path[1] in names_in(getattr(self._owner, name))]

    def _read(self, name: str) -> list[Parameter]:
        if name == "apply" and is_autograd_function(self._owner):
            takes_context = "setup_context" not in vars(self._owner)
            return parameters(self._owner.forward)[takes_context:]
        function = getattr(self._owner, name)
        found = parameters(function) if callable(function) else []
        if not found and name == "__call__" and hasattr(self._owner, "forward"):  # it passes *args on
            return parameters(self._owner.forward)
        return found


def _callables(owner: Any) -> list[str]:
    """The most derived class first; `__call__` before `forward`, which it may wrap; private helpers last."""
    names: list[str] = []
    for cls in (owner if isinstance(owner, type) else type(owner)).__mro__[:-1]:
        if cls.__module__ in _TORCH_BASES:
            names.append("__call__")
        else:
            names += [name for name, item in vars(cls).items() if _is_method(name, item)]
    names += [name for name, item in getattr(owner, "__dict__", {}).items() if callable(item)]
    names = [name for name in dict.fromkeys(names) if name == "__call__" or not name.startswith("__")]
    return sorted(names, key=lambda name: (name != "__call__", name[0] == "_", name not in ("forward", "backward")))


def _is_method(name: str, item: object) -> bool:
    return callable(item) or isinstance(item, classmethod) or (isinstance(item, property) and stage(name) == "count")
