import numpy as np


class SloySoftmax:
    def vpered(self, vhod):
        # вычитаем максимум для устойчивости
        e = np.exp(vhod - np.max(vhod))
        self.p = e / e.sum(axis=1)[:, None]
        return self.p

    def nazad(self, grad):
        J = np.einsum("ij,jk->ijk", self.p, np.eye(self.p.shape[1])) - np.einsum("ij,ik->ijk", self.p, self.p)
        return np.einsum("ijk,ik->ij", J, grad)
