import numpy as np


class Tanh:
    def forward(self, bottom):
        self.top = np.tanh(bottom)
        return self.top

    def backward(self, top_diff):
        d = self.top
        d **= 2  # in place, saves memory
        return top_diff * (1 - d)
