"""The one codec between NumPy arrays and `Tensor` messages."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layerlab.v1 import tensor_pb2 as pb

Array = NDArray[Any]

_DTYPES = {pb.DTYPE_FLOAT32: np.dtype("<f4"), pb.DTYPE_FLOAT64: np.dtype("<f8")}


def encode(array: Array, into: pb.Tensor) -> None:
    """Fill `into` with the array: float32 is kept and all else becomes float64."""
    into.dtype = pb.DTYPE_FLOAT32 if array.dtype == np.float32 else pb.DTYPE_FLOAT64
    into.shape.extend(array.shape)
    into.data = array.astype(_DTYPES[into.dtype], copy=False).tobytes()


def decode(tensor: pb.Tensor) -> Array:
    """The tensor as an array that may be read-only. Raises a ValueError if the message contradicts itself."""
    if tensor.values:
        return np.array(tensor.values).reshape(tuple(tensor.shape) or -1)
    shape = tuple(tensor.shape)
    if tensor.dtype not in _DTYPES or math.prod(shape) * _DTYPES[tensor.dtype].itemsize != len(tensor.data):
        raise ValueError("the tensor's bytes do not match its dtype and shape")
    return np.frombuffer(tensor.data, _DTYPES[tensor.dtype]).reshape(shape)
