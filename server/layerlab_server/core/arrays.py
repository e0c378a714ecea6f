"""How a formula is run on a large array: a block at a time, so that its temporaries stay small and in cache."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # float32 or float64

BLOCK = 131_072  # elements; with fewer, two threads spend their time handing each other the GIL
_NARROW = 64


def as_rows(x: Array) -> Array:
    """One sample a row, whatever the leading axes, so that one matrix product does the whole batch."""
    return x if x.ndim == 2 else x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def blocks(count: int, width: int = 1) -> Iterator[slice]:
    """Slices that cover `count` rows of `width` elements, about a block each."""
    step = max(1, BLOCK // width)
    return (slice(start, start + step) for start in range(0, count, step))


def for_row_sums(block: Array) -> Array:
    """The same matrix. NumPy sums many short rows several times faster when they are stored by column."""
    return np.asfortranarray(block) if 1 < block.shape[1] < _NARROW else block


def blockwise(formula: Callable[..., Array], *arrays: Array, width: int = 1) -> Array:
    """`formula(*arrays)` for arrays of one shape, where the formula treats each row of `width` elements by itself."""
    first = arrays[0]
    if first.ndim and (first.size <= BLOCK or width > BLOCK):
        return formula(*arrays)
    matrices = [array.reshape(-1, width) for array in arrays]
    result = np.empty(matrices[0].shape, np.result_type(*matrices))
    for rows in blocks(len(result), width):
        result[rows] = formula(*[for_row_sums(matrix[rows]) for matrix in matrices])
    return result.reshape(first.shape)
