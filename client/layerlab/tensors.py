"""The one codec between NumPy arrays and `Tensor` messages."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from layerlab.errors import InvalidInput
from layerlab.v1 import tensor_pb2 as pb

Array = NDArray[Any]

MAX_AXES = 16

_FLOAT32, _FLOAT64 = np.dtype("<f4"), np.dtype("<f8")
DTYPES: dict[int, np.dtype[Any]] = {pb.DTYPE_FLOAT32: _FLOAT32, pb.DTYPE_FLOAT64: _FLOAT64}


def as_floats(values: ArrayLike, name: str) -> Array:
    """float32 and float64 are kept; lists, integers and booleans become float64."""
    if type(values) is not np.ndarray and _has_masked(values):
        advice = f"Say what stands in their place, with {name}.filled(value)."
        raise InvalidInput(f"`{name}` has masked entries, and a layer needs every number. {advice}", "BAD_TENSOR")
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as failure:
        raise InvalidInput(
            f"`{name}` cannot be read as a rectangular array of numbers: {failure}", "BAD_TENSOR"
        ) from None
    dtype = array.dtype
    if dtype is _FLOAT32 or dtype is _FLOAT64:
        return array
    if dtype.kind not in "biuf":
        raise InvalidInput(f"`{name}` must hold real numbers, but its dtype is {dtype}.", "BAD_DTYPE")
    return array.astype(_FLOAT32 if dtype.char == "f" else _FLOAT64, copy=False)


def _has_masked(values: object) -> bool:
    """NumPy would drop the mask, of an array or of the rows in a list, and use what it hides."""
    rows = values if isinstance(values, list | tuple) and values and isinstance(values[0], np.ndarray) else [values]
    return any(isinstance(row, np.ndarray) and hasattr(row, "mask") and np.ma.is_masked(row) for row in rows)


def describe(array: Array, into: pb.Tensor) -> Array:
    """Fill in the dtype and shape alone. Returns the array in that dtype: float32 is kept, all else is float64."""
    single = array.dtype.char == "f"
    into.dtype = pb.DTYPE_FLOAT32 if single else pb.DTYPE_FLOAT64
    into.shape.extend(array.shape)
    return array.astype(_FLOAT32 if single else _FLOAT64, copy=False)


def encode(array: Array, into: pb.Tensor) -> None:
    into.data = describe(array, into).tobytes()


def encode_values(array: Array, into: pb.Tensor) -> None:
    """Like `encode`, as a list of numbers."""
    into.values.extend(describe(array, into).ravel().tolist())


def layout(tensor: pb.Tensor) -> tuple[list[int], np.dtype[Any], int]:
    """The shape, dtype and number of bytes that a tensor declares. Raises a ValueError if no array has them."""
    shape, dtype = tensor.shape[: MAX_AXES + 1], DTYPES.get(tensor.dtype)
    if dtype is None:
        raise _unknown_dtype(tensor)
    size = math.prod(shape)
    if len(shape) > MAX_AXES or min(shape, default=1) <= 0:
        _check_odd(shape)
    return shape, dtype, size * dtype.itemsize


def decode(tensor: pb.Tensor) -> Array:
    """The tensor as an array that may be read-only. Raises a ValueError if the message contradicts itself."""
    data = tensor.data
    if tensor.values or (not data and not tensor.dtype):
        return _from_values(tensor)
    shape, dtype, size = layout(tensor)
    if size != len(data):
        raise InvalidInput(
            f"a {dtype} tensor of shape {tuple(shape)} takes {size:,} bytes, but {len(data):,} came", "BAD_TENSOR"
        )
    return np.ndarray(shape, dtype, data)


def _from_values(tensor: pb.Tensor) -> Array:
    count, dtype = len(tensor.values), DTYPES.get(tensor.dtype or pb.DTYPE_FLOAT64)
    shape = tensor.shape[: MAX_AXES + 1] or [count]
    if dtype is None:
        raise _unknown_dtype(tensor)
    _check_odd(shape)
    if tensor.data:
        raise InvalidInput("a tensor has `data` or `values`, but this one has both", "BAD_TENSOR")
    if math.prod(shape) != count:
        raise InvalidInput(
            f"a tensor of shape {tuple(shape)} takes {math.prod(shape):,} values, but {count:,} came", "BAD_TENSOR"
        )
    with np.errstate(over="ignore"):
        return np.fromiter(tensor.values, dtype, count).reshape(shape)


def _check_odd(shape: list[int]) -> None:
    if len(shape) > MAX_AXES:
        raise InvalidInput(f"a tensor has at most {MAX_AXES} axes, but this one has more", "BAD_TENSOR")
    # An axis of length 0 would let the others be of any length, at no cost in bytes.
    if min(shape, default=0) < 0 or math.prod(filter(None, shape)) >= 2**31:
        raise InvalidInput(f"no tensor has the shape {tuple(shape)}", "BAD_TENSOR")


def _unknown_dtype(tensor: pb.Tensor) -> InvalidInput:
    return InvalidInput(f"dtype must be DTYPE_FLOAT32 (1) or DTYPE_FLOAT64 (2), not {tensor.dtype}", "BAD_DTYPE")
