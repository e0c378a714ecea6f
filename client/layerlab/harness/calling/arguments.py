"""How is it called? Binds each parameter of a learner's function to the role of the value that it gets."""

import inspect
import itertools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np

from layerlab.harness.names import suggests

REQUIRED = inspect.Parameter.empty
_MAX_PARAMETERS = 12
_MAX_BINDINGS = 2000
# A name that suggests one of these is believed. `x` or `y` is not: learners use those for anything.
_FIRM = ("grad_output", "weight", "bias", "cache", "params", "target", "prediction", "inputs", "outputs", "hidden")

# (role, 1 if it contradicts a telling name, 1 if the name does not suggest it); the role "" keeps the default.
_Option = tuple[str, int, int]


class Parameter(NamedTuple):
    name: str
    default: object = REQUIRED
    keyword_only: bool = False


@dataclass(frozen=True)
class Call:
    """One way to call a function. A role, such as "x" or "grad_output", names the value that an argument gets."""

    method: str  # "" calls the owner itself
    positional: tuple[str, ...] = ()
    keywords: tuple[tuple[str, str], ...] = ()
    unnamed: tuple[str, ...] = field(default=(), compare=False)  # the roles that no parameter's name suggests

    def __call__(self, owner: Any, given: Mapping[str, Any]) -> Any:
        function = getattr(owner, self.method) if self.method else owner
        return function(*[given[r] for r in self.positional], **{name: given[r] for name, r in self.keywords})

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.positional, *(role for _, role in self.keywords))

    def __str__(self) -> str:
        return f"{self.method}({', '.join([*self.positional, *map('='.join, self.keywords)])})"

    @staticmethod
    def parse(text: str) -> "Call":
        """The inverse of `str`, for a call that is stated. Raises a ValueError."""
        match = re.fullmatch(r"\s*(\w*)\s*\(([\w\s,=]*)\)\s*", text)
        if not match:
            raise ValueError(f"{text!r} is not of the form name(role, role)")
        items = [item.partition("=") for item in re.sub(r"\s", "", match[2]).split(",") if item]
        return Call(match[1], tuple(a for a, _, b in items if not b), tuple((a, b) for a, _, b in items if b))


def parameters(function: Callable[..., Any]) -> list[Parameter]:
    if isinstance(function, np.vectorize):
        function = function.pyfunc
    if isinstance(function, np.ufunc):
        return [Parameter(f"value{i}") for i in range(function.nin)]
    if isinstance(function, type) and function.__init__ is object.__init__ and not issubclass(function, tuple):  # type: ignore[misc]
        return []
    plain = function.__func__ if isinstance(function, MethodType) else function
    if isinstance(plain, FunctionType) and not plain.__dict__ and not plain.__code__.co_kwonlyargcount:
        # The common case, at a tenth of the cost of inspect.signature.
        names, defaults = plain.__code__.co_varnames[: plain.__code__.co_argcount], plain.__defaults__ or ()
        values = (REQUIRED,) * (len(names) - len(defaults)) + defaults
        return list(map(Parameter, names, values))[plain is not function :]
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return [Parameter("value")]
    named = [p for p in found if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    return [Parameter(p.name, p.default, p.kind is p.KEYWORD_ONLY) for p in named]


def takes_many(cls: object) -> bool:
    """As in `Sequential(*layers)`."""
    code = getattr(cls.__init__ if isinstance(cls, type) else cls, "__code__", None)  # type: ignore[misc]
    return code is not None and bool(code.co_flags & inspect.CO_VARARGS)


def or_default(parameter: Parameter, *roles: str) -> list[str]:
    """The roles, and then the parameter's own default if it has one."""
    return list(roles) if parameter.default is REQUIRED else [*roles, ""]


def bindings(
    method: str,
    found: Sequence[Parameter],
    roles: Sequence[str],
    needs: Collection[str] = (),
    settings: Callable[[Parameter], Sequence[str]] = lambda parameter: (),
) -> list[Call]:
    """Every call that contradicts the fewest telling names, the likeliest first.

    `roles` are the values that any parameter may take, in their usual order, and `needs` those that must be passed.
    `settings` gives the roles that a parameter may take only by its name, such as a learning rate.
    """
    if not len(needs) <= len(found) <= _MAX_PARAMETERS:
        return []
    options = tuple(tuple(_options(parameter, roles, settings)) for parameter in found)
    return [_call(method, found, chosen) for chosen in _ranked(options, tuple(roles), frozenset(needs))]


@lru_cache(1024)  # the search asks again for each form of data, and a class writes the same signatures
def _ranked(
    options: tuple[tuple[_Option, ...], ...], roles: tuple[str, ...], needs: frozenset[str]
) -> list[tuple[str, ...]]:
    """A role for each parameter, with none of `roles` given twice."""
    ranked = []
    for choice in itertools.islice(itertools.product(*options), _MAX_BINDINGS):
        taken = [role for role, _, _ in choice if role in roles]
        if needs.issubset(taken) and len(set(taken)) == len(taken):
            clashes, surprises = sum(option[1] for option in choice), sum(option[2] for option in choice)
            ranked.append(((clashes, surprises, [roles.index(role) for role in taken]), tuple(c[0] for c in choice)))
    ranked.sort(key=lambda item: item[0])
    return [chosen for rank, chosen in ranked if rank[0] == ranked[0][0][0]]


def _options(
    parameter: Parameter, roles: Sequence[str], settings: Callable[[Parameter], Sequence[str]]
) -> list[_Option]:
    named = [role for role in roles if suggests(parameter.name, role)]
    firm = [role for role in named if role.rstrip("0123456789") in _FIRM]
    set_by_name = settings(parameter)
    if firm and not isinstance(parameter.default, bool | float):
        set_by_name = [role for role in set_by_name if role.startswith("returned")]
    options = [(role, 0, 0) for role in set_by_name]
    if parameter.default is not REQUIRED:
        if options or isinstance(parameter.default, bool | str):
            return options or [("", 0, 0)]
        if isinstance(parameter.default, float):  # a constant such as a step size, or a loss's upstream gradient
            return [("grad_output" if "grad_output" in firm else "bias" if "bias" in firm else "", 0, 0)]
        if named:
            return [*((role, 0, 0) for role in named), ("", 1, 0)]
        return [("", 0, 0), *((role, 1, 1) for role in roles if isinstance(parameter.default, int | None))]
    options += [(role, int(bool(firm) and role not in firm), 0) for role in named]
    return options + [(role, int(bool(firm or set_by_name)), 1) for role in roles if role not in named]


def _call(method: str, found: Sequence[Parameter], roles: Sequence[str]) -> Call:
    count = next((i for i, p in enumerate(found) if p.keyword_only or not roles[i]), len(found))
    keywords = tuple((p.name, role) for p, role in zip(found[count:], roles[count:], strict=True) if role)
    unnamed = tuple(role for p, role in zip(found, roles, strict=True) if role and not suggests(p.name, role))
    return Call(method, tuple(roles[:count]), keywords, unnamed)
