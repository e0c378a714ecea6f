import numpy as np


class SquareLoss(object):
    def loss(self, y, y_pred):
        return 0.5 * np.sum(np.power(y - y_pred, 2))

    def gradient(self, y, y_pred):
        return y - y_pred
