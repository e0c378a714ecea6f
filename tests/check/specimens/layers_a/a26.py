from dataclasses import dataclass, field

import numpy as np


@dataclass
class CoucheLineaire:
    dim_entree: int
    dim_sortie: int
    poids: np.ndarray = field(init=False, repr=False)
    biais: np.ndarray = field(init=False, repr=False)

    def __post_init__(self):
        self.poids = np.random.randn(self.dim_sortie, self.dim_entree)
        self.biais = np.random.randn(self.dim_sortie, 1)

    def propagation_avant(self, A):
        # A : une colonne par exemple
        self.A = A
        return self.poids.dot(A) + self.biais

    def propagation_arriere(self, dZ):
        self.d_poids = dZ.dot(self.A.T)
        self.d_biais = dZ.sum(axis=1, keepdims=True)
        return self.poids.T.dot(dZ)
