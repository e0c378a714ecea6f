"""A network's stated stack, such as 4, 5, relu, 3, read as Linears and the activations after them."""

import itertools
from collections.abc import Sequence

from layerlab.harness.conventions import ACTIVATIONS

Segment = tuple[int, int, str]  # a Linear's sizes, and the activation after it or ""

_MAX_LINEARS = 9
_MAX_WEIGHTS = 300_000
_MAX_WIDTH = 4096


def segments(stack: Sequence[str]) -> list[Segment]:
    """Raises a ValueError for a stack that is malformed or too large."""
    _check_stack(stack)
    found: list[Segment] = []
    size = int(stack[0])
    for item in stack[1:]:
        if item.isdigit():
            found.append((size, size := int(item), ""))
        else:
            found[-1] = (*found[-1][:2], item)
    return found


def _check_stack(items: Sequence[str]) -> None:
    rule = "a stack is sizes in order, each after the first with at most one activation behind it"
    known = ", ".join(ACTIVATIONS)
    kinds = "".join(
        "n" if item.isascii() and item.isdigit() and len(item) < 9 else "a" if item in ACTIVATIONS else "?"
        for item in items
    )
    if not kinds.startswith("nn") or "aa" in kinds or "?" in kinds:
        raise ValueError(f"{rule}, as in [4, 5, 'relu', 3], but {list(items)} arrived. The activations are {known}")
    sizes = [int(item) for item, kind in zip(items, kinds, strict=True) if kind == "n"]
    weights = sum(n * m for n, m in itertools.pairwise(sizes))
    if len(sizes) > _MAX_LINEARS + 1 or weights > _MAX_WEIGHTS or not 1 <= min(sizes) <= max(sizes) <= _MAX_WIDTH:
        limits = f"at most {_MAX_LINEARS} Linears, {_MAX_WEIGHTS:,} weights and sizes from 1 to {_MAX_WIDTH:,}"
        raise ValueError(f"a stack to check has {limits}, but {sizes} arrived; check a smaller one")
