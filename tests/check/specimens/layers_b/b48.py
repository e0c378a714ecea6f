from math import exp


def transfer(activation):
    if activation < 0:
        e = exp(activation)
        return e / (1.0 + e)
    return 1.0 / (1.0 + exp(-activation))


def transfer_derivative(output):
    return output * (1.0 - output)
