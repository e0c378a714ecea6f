"""Prints the coefficients in core/fast_gelu.py. Run it with `python tests/core/fit_gelu.py`."""

import numpy as np
from numpy.polynomial.polynomial import polyvander
from scipy.optimize import brentq
from scipy.special import erfcx

FAR = 14.5


def tail(a):
    """Φ(-a) / exp(-a²/2)."""
    return erfcx(a / np.sqrt(2)) / 2


def slope(a):
    """gelu'(-a) / exp(-a²/2)."""
    return tail(a) - a / np.sqrt(2 * np.pi)


def fit(function, degree_above, degree_below):
    """Least squares, with ever more weight on the worst points, tends to the least worst relative error."""
    a = FAR / 2 * (1 - np.cos(np.linspace(0, np.pi, 2000)))
    y, powers_above, powers_below = function(a), polyvander(a, degree_above), polyvander(a, degree_below)
    system = np.hstack([powers_above / y[:, None], -powers_below[:, :-1]])
    weights, denominator = np.ones_like(a), (1 + a) ** degree_below
    for _ in range(300):
        scale = np.sqrt(weights) / denominator
        solution = np.linalg.lstsq(system * scale[:, None], powers_below[:, -1] * scale, rcond=None)[0]
        above, below = np.split(solution, [degree_above + 1])
        denominator = powers_below @ [*below, 1]
        error = np.abs(powers_above @ above / denominator / y - 1)
        weights *= error / (weights @ error)
    return {"above": above[:-1] / above[-1], "below": below, "scale": above[-1:], "error": [error.max()]}


if __name__ == "__main__":
    root = brentq(slope, 0, 2, xtol=1e-16)
    print(f"ROOT {root:.8g}")
    for name, found in {"R": fit(tail, 3, 4), "S": fit(lambda a: slope(a) / (root - a), 3, 3)}.items():
        for part, values in found.items():
            print(name, part, ", ".join(f"{value:.8g}" for value in values))
