from collections import namedtuple
from numpy import exp

Activation = namedtuple("Activation", "value slope")


def _th(v):
    return (exp(v) - exp(-v)) / (exp(v) + exp(-v))


def _dth(v):
    return 1 - _th(v) ** 2


TANH = Activation(_th, _dth)
