"""How the formulas are run on arrays of any size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Elements at a time: few enough that a formula's temporaries stay in the processor's cache.
BLOCK = 16_384


def blockwise(formula: Callable[..., Array], *arrays: Array, width: int = 1) -> Array:
    """`formula(*arrays)` for arrays of one shape, where it treats each run of `width` elements by itself."""
    first = arrays[0]
    if first.size <= BLOCK and first.ndim:
        return formula(*arrays)
    rows = [array.reshape(-1, width) for array in arrays]
    result = np.empty(rows[0].shape, np.result_type(*arrays))
    step = max(1, BLOCK // width)
    for start in range(0, len(result), step):
        result[start : start + step] = formula(*[array[start : start + step] for array in rows])
    return result.reshape(first.shape)
