from dataclasses import dataclass
from typing import Optional
import numpy as np


@dataclass
class ReluNode:
    activation: Optional[np.ndarray] = None

    def fwd(self, z: np.ndarray) -> np.ndarray:
        self.activation = z * (z > 0)
        return self.activation

    def bwd(self, upstream: np.ndarray) -> np.ndarray:
        return upstream * (self.activation >= 0)
