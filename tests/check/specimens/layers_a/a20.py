import math


def sigmoid(x: float) -> float:
    return 1.0 / (1.0 + math.exp(-x))


def sigmoid_slope(x: float, y: float) -> float:
    """x is the input and y = sigmoid(x)."""
    return y * (1.0 - y)
