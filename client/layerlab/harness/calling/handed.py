"""For code that keeps no parameters: the ways to hand them over as arguments."""

import itertools
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from layerlab.harness.calling.homes import SEPARATE, Home, Homes, Layout
from layerlab.harness.calling.supplies import Given, Supplies
from layerlab.harness.names import suggests


def in_arguments(layout: Layout, numbers: Sequence[str]) -> Homes:
    separate = layout in SEPARATE
    return tuple(
        Home(number, layout, ("given", "pairs", index, 0), ("given", "pairs", index, 1) if separate else None)
        for index, number in enumerate(numbers)
    )


class _Parameters(dict[str, Any]):
    """`W1`, `b1`... that also answer to whatever else the learner calls them, by key or as attributes."""

    def __missing__(self, key: str) -> Any:
        number = "".join(filter(str.isdigit, key))
        for role, letter in (("bias", "b"), ("weight", "W")):
            if suggests(key, role) and letter + number in self:
                return self[letter + number]
        raise KeyError(key)

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None


# The ways in which one argument can carry all the parameters.
PACKINGS = ("params", "params_from_0", "pairs", "flat", "pair_dicts")


@cache
def supplies(layout: Layout, numbers: tuple[str, ...]) -> Supplies:
    """The parameters as arguments. All the packings share the arrays of `pairs`, which are filled in place."""

    def pairs(given: Given) -> list[list[Any]]:
        blank = [layout.arrange(np.zeros((m, n)), np.zeros(m)) for n, m in itertools.pairwise(given["sizes"])]
        return [[given["form"].hold(array, given["autograd"]) for array in pair] for pair in blank]

    def named(labels: Sequence[object]) -> Callable[[Given], _Parameters]:
        return lambda given: _Parameters(
            (f"{letter}{n}", array)
            for n, pair in zip(labels, given["pairs"], strict=True)
            for letter, array in zip("Wb", pair, strict=True)
        )

    def item(index: int, which: int) -> Callable[[Given], Any]:
        return lambda given: given["pairs"][index][which]

    return {
        "pairs": pairs,
        "params": named(numbers),
        "params_from_0": named(range(len(numbers))),
        "flat": lambda given: [array for pair in given["pairs"] for array in pair],
        "pair_dicts": lambda given: [_Parameters(W=weight, b=bias) for weight, bias in given["pairs"]],
        "weights": lambda given: [pair[0] for pair in given["pairs"]],
        "biases": lambda given: [pair[1] for pair in given["pairs"]],
        **{
            f"{role}{n}": item(i, which) for i, n in enumerate(numbers) for which, role in enumerate(("weight", "bias"))
        },
    }
