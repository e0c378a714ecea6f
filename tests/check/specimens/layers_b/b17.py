from __future__ import annotations
from dataclasses import dataclass
from typing import NamedTuple
import numpy as np


class Grads(NamedTuple):
    weight: np.ndarray
    bias: np.ndarray
    x: np.ndarray


@dataclass(frozen=True)
class AffineMap:
    weight: np.ndarray  # (out, in)
    bias: np.ndarray  # (out,)

    def apply(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weight.T + self.bias

    def vjp(self, x: np.ndarray, cotangent: np.ndarray) -> Grads:
        return Grads(cotangent.T @ x, cotangent.sum(0), cotangent @ self.weight)
