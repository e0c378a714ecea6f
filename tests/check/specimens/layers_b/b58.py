import numpy as np

S = np.sqrt(2 / np.pi)


def gelu_forward(inp):
    return 0.5 * inp * (1 + np.tanh(S * (inp + 0.044715 * inp ** 3)))


def gelu_backward(inp, dout):
    arg = S * (inp + 0.044715 * inp ** 3)
    sech2 = 1 / np.cosh(arg) ** 2
    local = 0.5 * (1 + np.tanh(arg)) + 0.5 * inp * sech2 * S * (1 + 3 * 0.044715 * inp ** 2)
    return local * dout
