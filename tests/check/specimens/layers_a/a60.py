import numpy as np


class YogunKatman:
    def __init__(self, girdi_boyutu, cikti_boyutu):
        self.agirlik = np.random.randn(cikti_boyutu, girdi_boyutu)
        self.sapma = np.random.randn(cikti_boyutu, 1)

    def ileri(self, girdi):
        self.girdi = girdi
        return np.dot(self.agirlik, girdi) + self.sapma

    def geri(self, gradyan, lr=0.1):
        girdi_gradyani = np.dot(self.agirlik, gradyan)
        self.agirlik -= lr * np.dot(gradyan, self.girdi.T)
        self.sapma -= lr * gradyan
        return girdi_gradyani
