"""Where do a Linear's gradients appear? Shapes tell which is which; names and nearness break ties."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from layerlab.harness.calling.homes import Home
from layerlab.harness.calling.paths import Path, label
from layerlab.harness.calling.plan import Source
from layerlab.harness.calling.trial import Trial
from layerlab.harness.names import suggests
from layerlab.tensors import Array

Sources = dict[str, Source]
_MAX_TIES = 6


class _Wanted(NamedTuple):
    role: str
    name: str  # what it is the gradient of: "x", "weight" or "bias"
    home: Home
    own: Path  # where that is
    number: str = ""  # the one in its name, when we hand the parameters over


def ways_to_read(trial: Trial, new: dict[Path, Array]) -> Iterator[tuple[Sources, bool]]:
    """Each way to read the arrays that backward returned or changed, and whether all are there in their shapes."""
    plan = trial.plan
    first, wanted = int("params_from_0" not in plan.roles), []
    for number, home in enumerate(plan.homes, first):
        places = {"weight": home.weight, "bias": home.bias}
        wanted += [
            _Wanted(f"grad_{name}{home.number}", name, home, own, str(number)) for name, own in places.items() if own
        ]
    of_input = _Wanted("grad_input", "x", plan.homes[0], ())
    moved = {one.role: Source(one.own, stepped=True) for one in wanted if one.own in new}
    free = {path: array for path, array in new.items() if all(path != one.own for one in wanted)}
    fitting = {
        one.role: _best(one, [p for p in free if _fits(trial, one, free[p])], free) for one in (of_input, *wanted)
    }
    needed = [of_input, *wanted] if len(plan.homes) == 1 else wanted
    moved_evenly = all(_fits(trial, one, new[one.own]) for one in wanted if one.role in moved)

    for sources in itertools.islice(_choices(fitting), _MAX_TIES):
        complete = all(one.role in sources for one in needed)
        below = {role: source for role, source in sources.items() if role == "grad_input"}
        if not moved or sources != below:
            yield _with_misfits(sources, needed, free), complete
        if moved:
            updated = below | moved
            yield _with_misfits(updated, needed, free), moved_evenly and all(one.role in updated for one in needed)
        elif complete and "rate" in plan.roles:  # it may hand back new parameters
            yield {role: Source(source.path, role != "grad_input") for role, source in sources.items()}, True


def is_adaptive(trial: Trial, new: dict[Path, Array]) -> bool:
    """Adam's first step moves every weight equally far. If no gradient is kept, it has left only its sign."""
    home = trial.plan.homes[0]
    old = home.layout.arrange(trial.inputs["weight" + home.number], trial.inputs["bias" + home.number])[0]
    if home.weight not in new or new[home.weight].shape != old.shape:
        return False
    steps = new[home.weight] - old
    kept = [path for path in new if path != home.weight and new[path].size == old.size]
    even = steps.min() < 0 < steps.max() and np.ptp(np.abs(steps)) < 0.01 * steps.max()
    return bool(even) and all(suggests(label(path), "optimizer_state") for path in kept)


def _fits(trial: Trial, wanted: _Wanted, array: Array) -> bool:
    if wanted.name == "x":
        taken = trial.plan.form.take(array)
        return taken is not None and taken.shape == trial.inputs["x"].shape
    outputs, inputs = trial.inputs["weight" + wanted.home.number].shape
    if wanted.name == "bias":
        return bool(array.size == outputs == max(array.shape, default=1))
    shape = wanted.home.layout.weight_shape(inputs, outputs)
    return array.shape in (shape, shape[::-1])


def _said(path: Path) -> str:
    """What the last telling name on a path says that the array is the gradient of."""
    names = [key for key in reversed(path[1:]) if isinstance(key, str)]
    return next((role for name in names for role in ("weight", "bias", "x") if suggests(name, role)), "")


def _best(wanted: _Wanted, paths: list[Path], arrays: dict[Path, Array]) -> list[Path]:
    """Those whose names suit it best, one for each different array."""

    def rank(path: Path) -> tuple[bool, ...]:
        said, bystander = _said(path), suggests(label(path), "optimizer_state")
        return said not in ("", wanted.name), bystander, said != wanted.name, _is_another_layers(path, wanted)

    ranks = {path: rank(path) if len(paths) > 1 else () for path in paths}
    return list({arrays[p].tobytes(): p for p in reversed(paths) if ranks[p] == min(ranks.values())}.values())[::-1]


def _is_another_layers(path: Path, wanted: _Wanted) -> bool:
    """By a number in its name, or by its place in a list."""
    handed = wanted.own[1:2] == ("pairs",)
    if digits := _digits(path):
        return digits != ((wanted.number,) if handed else _digits(wanted.own))
    places, own = ([key for key in one if isinstance(key, int)] for one in (path, wanted.own))
    return path[0] != "backward" and places[:1] != own[:1]


def _digits(path: Path) -> tuple[str, ...]:
    return tuple(digit for digit in label(path) if digit.isdigit())


def _choices(ties: dict[str, list[Path]]) -> Iterator[Sources]:
    """No array is two gradients, and as many as can be are found."""
    options = [[*paths, None] for paths in ties.values()]
    choices = [
        c for c in itertools.islice(itertools.product(*options), 4096) if len(set(c) - {None}) == len(c) - c.count(None)
    ]
    fewest = min((choice.count(None) for choice in choices), default=0)
    for choice in choices:
        if choice.count(None) == fewest:
            yield {role: Source(path) for role, path in zip(ties, choice, strict=True) if path}


def _is_unclaimed(path: Path) -> bool:
    name = label(path)
    return not _said(path) and (
        path[0] == "backward" or (suggests(name, "gradient") and not suggests(name, "upstream"))
    )


def _with_misfits(sources: Sources, needed: list[_Wanted], free: dict[Path, Array]) -> Sources:
    """A gradient of the wrong shape is known by its name, or by being what is left over."""
    sources = dict(sources)
    for by_name in (True, False):
        for one in [one for one in needed if one.role not in sources]:
            left = [path for path in free if all(path != source.path for source in sources.values())]
            paths = [p for p in left if (_said(p) == one.name if by_name else _is_unclaimed(p))]
            if paths:
                sources[one.role] = Source(_best(one, paths, free)[0])
    return dict(sorted(sources.items(), key=lambda item: item[0] != "grad_input"))
