"""Which of an object's functions does what?"""

from collections.abc import Sequence
from types import FunctionType, SimpleNamespace
from typing import Any

from layerlab.harness.calling.arguments import Parameter, parameters
from layerlab.harness.calling.state import Path
from layerlab.harness.names import gives_both, layers_named, stage, suggests
from layerlab.harness.scope import LoadError

_EFFECTS = ("open", "save", "dump", "write", "to_csv", "show", "system", "url", "mkdir", "makedirs", "remove", "unlink")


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


def makes_functions(function: object) -> bool:
    """Whether it has functions inside, as a factory of closures does."""
    inner = [
        getattr(constant, "co_name", "<") for constant in getattr(getattr(function, "__code__", None), "co_consts", ())
    ]
    return any(name == "<lambda>" or not name.startswith("<") for name in inner)


def spelling(owner: object, layer: str) -> str:
    """How a class that chooses its activation by a word spells this one."""
    codes = [getattr(item, "__code__", None) for item in vars(owner).values()] if isinstance(owner, type) else []
    constants = [c for code in codes if code for c in code.co_consts]
    words = [word for c in constants for word in (c if isinstance(c, tuple | frozenset) else [c])]
    return next(
        (word for word in words if isinstance(word, str) and len(word) < 16 and layers_named(word) == {layer}), layer
    )


def has_effects(value: object) -> bool:
    """Whether a function, or a class's constructor, looks as if it writes, asks or trains. No guess calls it."""
    code = getattr(getattr(value, "__init__", None) if isinstance(value, type) else value, "__code__", None)
    if code is None:
        return False
    long_loop = "range" in code.co_names and any(
        type(constant) is int and constant >= 50 for constant in code.co_consts
    )
    trains = not isinstance(value, type) and any(
        suggests(name, "repeats") for name in (*code.co_varnames, *code.co_names)
    )
    return long_loop or trains or any(name.startswith(_EFFECTS) for name in code.co_names)


def is_autograd_function(owner: object) -> bool:
    return isinstance(owner, type) and hasattr(owner, "_backward_cls")


class Methods:
    def __init__(self, owner: Any, names: Sequence[str] = (), loose: bool = False) -> None:
        """`names` narrows the choice. When they are `loose` functions, the first is the one that was found."""
        self._owner = owner
        self._parameters: dict[str, list[Parameter]] = {}
        staged: dict[str, list[str]] = {}
        for name in names or _callables(owner):
            job = "forward" if loose and name == names[0] else stage(name)
            if job in ("forward", "backward", "derivative", "count", "ignored") or not self._has_effects(name):
                staged.setdefault(job, []).append(name)
        self.init, self.clear, self.update, self.count = (
            staged.get(s, []) for s in ("init", "clear", "update", "count")
        )
        self.forward = [name for s in ("forward", "compute", "") for name in staged.get(s, [])][: 1 if loose else 4]
        self.forward += [name for name in staged.get("derivative", []) if gives_both(name) and not loose]
        if names and not loose:  # a class's `step` is an update, but `Activations.step` is the layer
            self.forward += [name for name in self.update if layers_named(name)]
        self.backward = staged.get("backward", []) + staged.get("derivative", [])
        self.add = staged.get("add", [])
        self.unknown = staged.get("", []) + staged.get("compute", [])
        if is_autograd_function(owner):
            self.forward, self.backward, self.unknown = ["apply"], [], []

    def _has_effects(self, name: str) -> bool:
        try:
            return has_effects(getattr(self._owner, name))
        except LoadError:
            return True

    def parameters(self, name: str) -> list[Parameter]:
        if name not in self._parameters:
            self._parameters[name] = self._read(name)
        return self._parameters[name]

    def touching(self, path: Path) -> list[str]:
        """The methods that might be an update, since they name the attribute at the start of a path."""
        codes = {
            name: getattr(getattr(self._owner, name), "__code__", None)
            for name in self.unknown + self.backward
            if path[0] == "layer"
        }
        return [name for name, code in codes.items() if code and path[1] in code.co_names]

    def _read(self, name: str) -> list[Parameter]:
        if name == "apply" and is_autograd_function(self._owner):
            return parameters(self._owner.forward)["setup_context" not in vars(self._owner) :]
        function = getattr(self._owner, name)
        found = parameters(function) if callable(function) else []
        if not found and name == "__call__" and hasattr(self._owner, "forward"):  # it passes *args on
            return parameters(self._owner.forward)
        return found


def _callables(owner: Any) -> list[str]:
    """The most derived class first; `__call__` before `forward`, which it may wrap; private helpers last."""
    names: list[str] = []
    for cls in (owner if isinstance(owner, type) else type(owner)).__mro__[:-1]:
        if cls.__module__ in ("torch.nn.modules.module", "torch.autograd.function", "torch._C"):
            names.append("__call__")
        else:
            names += [
                name
                for name, item in vars(cls).items()
                if callable(item)
                or isinstance(item, classmethod)
                or (isinstance(item, property) and stage(name) == "count")
            ]
    names += [name for name, item in getattr(owner, "__dict__", {}).items() if callable(item)]
    names = [name for name in dict.fromkeys(names) if name == "__call__" or not name.startswith("__")]
    return sorted(
        names, key=lambda name: (name != "__call__", name.startswith("_"), name not in ("forward", "backward"))
    )
