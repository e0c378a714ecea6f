import cv2
import numpy as np


def read_image(path):
    return cv2.resize(cv2.imread(path, 0), (28, 28)).ravel() / 255


class HyperbolicTangent:
    def forward(self, x):
        return np.tanh(x)

    def backward(self, x, grad_out):
        grad_in = 1 - np.tanh(x) ** 2
        return grad_in
