import numpy as np


class CReluLayer(object):
    def Forward(self, arrIn):
        self.m_arrIn = arrIn
        return np.maximum(arrIn, 0.0)

    def Backward(self, arrDelta):
        return arrDelta * (arrDelta > 0)
