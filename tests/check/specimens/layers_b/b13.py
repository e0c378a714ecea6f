import numpy as np


class Olasilik:
    @staticmethod
    def hesapla(z):
        us = np.exp(z - z.max(axis=-1, keepdims=True))
        return us / us.sum()

    @staticmethod
    def geri_yayilim(z, gradyan):
        p = Olasilik.hesapla(z)
        return p * gradyan - p * (p * gradyan).sum(axis=-1, keepdims=True)


print(Olasilik.hesapla(np.array([[2.0, 1.0, 0.1]])).sum())
