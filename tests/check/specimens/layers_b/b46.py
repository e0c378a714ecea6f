from dataclasses import dataclass
import numpy as np


@dataclass
class LeakyRectifier:
    leakiness: float = 0.01

    def __call__(self, z):
        self._z = np.asarray(z)
        return self._z * self.slopes

    @property
    def slopes(self):
        return (self._z > 0) + self.leakiness * (self._z <= 0)

    def chain(self, upstream):
        return self.slopes * upstream
