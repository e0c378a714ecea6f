import numpy as np

GELU_SCALE = np.float32(np.sqrt(2.0 / np.pi))


def layernorm(x, g, b, eps=1e-5):
    return g * (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps) + b


class NewGELU:
    def forward(self, inp):
        self.inp = x = np.asarray(inp, dtype=np.float32)
        self.t = np.tanh(GELU_SCALE * (x + 0.044715 * x ** 3))
        return 0.5 * x * (1 + self.t)

    def backward(self, dout):
        x, t = self.inp, self.t
        return dout * 0.5 * (1 + t + x * (1 - t * t) * GELU_SCALE * (1 + 3 * 0.044715 * x * x))
