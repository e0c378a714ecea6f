import numpy as np


class Lager:
    def __init__(self, antal_neuroner, antal_indata):
        self.vikter = np.random.uniform(-1, 1, (antal_neuroner, antal_indata))
        self.troskel = np.random.uniform(-1, 1, antal_neuroner)

    def framat(self, indata):
        self.indata = np.array(indata)
        return self.vikter @ self.indata + self.troskel

    def bakat(self, delta):
        self.nabla_w = np.outer(delta, self.indata)
        self.nabla_b = np.array(delta)
        return self.vikter.T @ delta
