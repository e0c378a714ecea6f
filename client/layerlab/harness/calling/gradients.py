"""Where do a Linear's gradients appear? Shapes tell which is which; names and nearness break ties."""

import itertools
from collections.abc import Iterator

from layerlab.harness.calling.homes import Home
from layerlab.harness.calling.plan import Source, Trial
from layerlab.harness.calling.state import Path, label
from layerlab.harness.names import suggests
from layerlab.tensors import Array

Sources = dict[str, Source]
_MAX_TIES = 6


def readings(trial: Trial, new: dict[Path, Array]) -> Iterator[tuple[Sources, bool]]:
    """Each way to read the arrays that backward returned or changed, and whether all are there in their shapes."""
    plan = trial.plan
    owners = {"grad_weight" + h.number: (h, h.weight) for h in plan.homes}
    owners |= {"grad_bias" + h.number: (h, h.bias) for h in plan.homes if h.bias}
    moved = {role: Source(path, True) for role, (_, path) in owners.items() if path in new}
    free = {path: array for path, array in new.items() if path not in {source.path for source in moved.values()}}

    ties = {"grad_input": _best("x", [p for p in free if _is_like_x(trial, free[p])], (), free)}
    for role, (home, own) in owners.items():
        name = role.removeprefix("grad_").removesuffix(home.number)
        ties[role] = _best(name, [p for p in free if _fits(trial, home, name, free[p])], own, free)

    for sources in itertools.islice(_choices(ties), _MAX_TIES):
        given = {role: source for role, source in sources.items() if role not in owners}
        complete = all(role in sources for role in ties if role in owners or len(plan.homes) == 1)
        if not moved or len(sources) > len(given):
            yield _with_misfits(sources, ties, free) if len(plan.homes) == 1 else sources, complete
        if moved:
            found = _with_misfits(given | moved, ties, free)
            yield (
                found,
                len(moved) == len(owners)
                and (bool(given) or len(plan.homes) > 1)
                and all(
                    _fits(trial, owners[role][0], role.removeprefix("grad_").rstrip("0123456789"), new[source.path])
                    for role, source in moved.items()
                ),
            )
        elif complete and "rate" in plan.roles:  # it may hand back new parameters
            yield {role: Source(source.path, role in owners) for role, source in sources.items()}, True


def _is_like_x(trial: Trial, array: Array) -> bool:
    taken = trial.plan.form.take(array)
    return taken is not None and taken.shape == trial.inputs["x"].shape


def _fits(trial: Trial, home: Home, name: str, array: Array) -> bool:
    outputs, inputs = trial.inputs["weight" + home.number].shape
    if name == "bias":
        return array.size == outputs == max(array.shape, default=1)
    shape = home.layout.weight_shape(inputs, outputs)
    return array.shape in (shape, shape[::-1])


def _said(path: Path) -> str:
    """What the last telling name on a path says that the array is the gradient of."""
    names = [key for key in reversed(path[1:]) if isinstance(key, str)]
    return next((role for name in names for role in ("weight", "bias", "x") if suggests(name, role)), "")


def _best(name: str, paths: list[Path], own: Path, arrays: dict[Path, Array]) -> list[Path]:
    def rank(path: Path) -> tuple[bool, bool, bool, int]:
        apart = set(map(str, path[1:] + _digits(path))) ^ set(map(str, own[1:] + _digits(own)))
        numbers = [key for key in apart if key.isdigit()] if path[0] != "backward" or _digits(path) else []
        return (
            _said(path) not in ("", name),
            suggests(label(path), "optimizer_state"),
            _said(path) != name,
            len(numbers),
        )

    ranks = {path: rank(path) for path in paths} if len(paths) > 1 else dict.fromkeys(paths, ())
    return list({arrays[p].tobytes(): p for p in reversed(paths) if ranks[p] == min(ranks.values())}.values())[::-1]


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


def _with_misfits(sources: Sources, ties: dict[str, list[Path]], free: dict[Path, Array]) -> Sources:
    """A gradient of the wrong shape is known by its name, or by being what is left of those returned."""
    sources = dict(sources)
    for by_name in (True, False):
        for role in [role for role in ties if role not in sources]:
            left = [path for path in free if path not in {source.path for source in sources.values()}]
            name = {"grad_input": "x"}.get(role, role.removeprefix("grad_"))
            paths = [p for p in left if (_said(p) == name if by_name else p[0] == "backward" and not _said(p))]
            if paths:
                sources[role] = Source(paths[0])
    return {role: sources[role] for role in ties if role in sources}
