import numpy as np


def affine(W, b, X):
    """Returns the output and a function that maps dY to (dW, db, dX)."""
    Y = np.einsum("bi,oi->bo", X, W) + b

    def pullback(dY):
        return np.einsum("bo,bi->oi", dY, X), np.einsum("bo->o", dY), np.einsum("bo,oi->bi", dY, W)

    return Y, pullback
