"""Small data sets that need no download."""

import numpy as np
from numpy.typing import NDArray

from layerlab.notebook.surroundings import extra
from layerlab.tensors import Array


def digits() -> tuple[Array, NDArray[np.int64]]:
    """1,797 handwritten digits, (1797, 64) with ink from 0 to 1, and their labels.

    scikit-learn's copy of "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak.
    """
    pixels, labels = extra("sklearn.datasets").load_digits(return_X_y=True)
    return pixels / 16, labels


def xor(seed: int = 0) -> tuple[Array, Array]:
    """Points around (±1, ±1), shape (120, 2), and targets, shape (120, 1): 1 where the signs differ."""
    corners = np.repeat([(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)], 30, axis=0)
    targets = (corners[:, :1] != corners[:, 1:]).astype(float)
    return corners + np.random.default_rng(seed).normal(0, 0.28, corners.shape), targets
