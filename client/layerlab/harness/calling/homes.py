"""Where do the parameters go? Each Linear's weight and bias get a home, and a layout in it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerlab.harness.calling.paths import Path, label, walk
from layerlab.harness.names import suggests
from layerlab.tensors import Array


@dataclass(frozen=True)
class Layout:
    weight: str  # "out_in" or "in_out"
    bias: str  # "vector", "row" or "column"; "first" or "last" when folded into the weight; or "none"

    @property
    def folded(self) -> bool:
        return self.bias in ("first", "last")

    @property
    def conventions(self) -> dict[str, str]:
        return {"weight": self.weight, "bias": self.bias if self.folded or self.bias == "none" else "separate"}

    def weight_shape(self, inputs: int, outputs: int) -> tuple[int, int]:
        return (outputs, inputs + self.folded) if self.weight == "out_in" else (inputs + self.folded, outputs)

    def arrange(self, weight: Array, bias: Array) -> tuple[Array, Array]:
        """From a weight (out, in) and a bias (out,) to the learner's layout."""
        if self.folded:
            weight = np.column_stack((bias, weight) if self.bias == "first" else (weight, bias))
        shape = {"row": (1, -1), "column": (-1, 1)}.get(self.bias, (-1,))
        return (weight if self.weight == "out_in" else weight.T), bias.reshape(shape)

    def split(self, array: Array) -> tuple[Array, Array | None]:
        """From something laid out like the learner's weight to (out, in), and the part that is the bias's."""
        array = array if self.weight == "out_in" else array.T
        if not self.folded or array.ndim != 2 or not array.size:
            return array, None
        return (array[:, 1:], array[:, 0]) if self.bias == "first" else (array[:, :-1], array[:, -1])


@dataclass(frozen=True)
class Home:
    number: str  # ends the names of this Linear's arrays in a case: "" alone, "1", "2"... in a network
    layout: Layout
    weight: Path
    bias: Path | None


Homes = tuple[Home, ...]
_WEIGHTS = ("in_out", "out_in")
SEPARATE = [Layout(weight, bias) for bias in ("vector", "row", "column") for weight in _WEIGHTS]
JOINED = [Layout(weight, bias) for bias in ("none", "last", "first") for weight in _WEIGHTS]


def layout_groups(separate: bool) -> list[list[Layout]]:
    """The layouts to try, in groups whose shapes are the same."""
    if separate:
        return [[layout] for layout in SEPARATE]
    return [
        [Layout(weight, bias) for bias in biases] for biases in (["none"], ["last", "first"]) for weight in _WEIGHTS
    ]


def by_shape(roots: dict[str, Any], sizes: Sequence[int], numbers: Sequence[str]) -> list[Homes]:
    """Every layout in which the learner's own arrays have the shapes that the sizes call for."""
    arrays = [(path, array) for path, array in _state(roots) if array is not None]
    arrays.sort(key=lambda item: _unlikeliness(item[0]))
    matches = (_match(arrays, sizes, numbers, layout) for layout in JOINED)
    complete = [homes for homes in matches if homes]
    return [homes for homes in complete if not homes[0].layout.folded] or complete


def _state(roots: dict[str, Any]) -> Iterator[tuple[Path, Array | None]]:
    yield from walk(roots["layer"], ("layer",))
    yield from walk(roots["given"].get("params"), ("given", "params"))


def _unlikeliness(path: Path) -> tuple[bool, bool, bool]:
    """How little a place looks like a parameter's: it is a gradient's, an optimiser's, or not named as one."""
    name = label(path)
    named = suggests(name, "weight") or suggests(name, "bias")
    return suggests(name, "gradient"), suggests(name, "optimizer_state"), not named


def _match(arrays: list[tuple[Path, Array]], sizes: Sequence[int], numbers: Sequence[str], layout: Layout) -> Homes:
    free, homes = dict(arrays), []
    for number, pair in zip(numbers, itertools.pairwise(sizes), strict=True):
        weight = next((path for path, array in free.items() if array.shape == layout.weight_shape(*pair)), None)
        if weight is None:
            return ()
        del free[weight]
        homes.append(Home(number, layout, weight, None))
    for index, outputs in enumerate(sizes[1:]) if not layout.folded else ():
        kinds = {(outputs, 1): "column", (1, outputs): "row", (outputs,): "vector"}
        fitting = [path for path, array in free.items() if array.shape in kinds]
        fitting += [path for path, array in free.items() if array.shape == () and _is_named_bias(path)]
        if bias := next((path for path in fitting if not _unlikeliness(path)[0]), None):
            separate = Layout(layout.weight, kinds.get(free.pop(bias).shape, "vector"))
            homes[index] = replace(homes[index], layout=separate, bias=bias)
    return tuple(homes)


def _is_named_bias(path: Path) -> bool:
    return suggests(label(path), "bias") and not suggests(label(path), "flag")


def by_name(roots: dict[str, Any]) -> list[list[Homes]]:
    """For a layer whose arrays are None or of other sizes: replace those that are named as its parameters."""
    paths = [path for path, _ in _state(roots) if not any(_unlikeliness(path))]
    weight = next((path for path in paths if suggests(label(path), "weight")), None)
    bias = next(filter(_is_named_bias, paths), None)
    return [[(Home("", one, weight, bias),) for one in group] for group in layout_groups(bool(bias))] if weight else []
