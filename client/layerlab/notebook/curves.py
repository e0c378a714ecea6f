"""Activations and their slopes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from layerlab.errors import InvalidInput
from layerlab.harness.wording import say
from layerlab.lab import Lab
from layerlab.layers import GELU, Activation, LeakyReLU, ReLU, Sigmoid, SiLU, Softmax, Step, Tanh
from layerlab.notebook.chart import Axis, Chart
from layerlab.notebook.figure import BLUE, INK, ORANGE, Figure, key, legend, number, row, series_colour, series_legend
from layerlab.notebook.surroundings import connection
from layerlab.tensors import Array

# The usual leak, 0.01, is too small to see.
ELEMENTWISE = (Step(), Sigmoid(), Tanh(), ReLU(), LeakyReLU(0.1), GELU(), SiLU())


class Curve(NamedTuple):
    z: Array
    a: Array
    slope: Array


def name_of(activation: Activation) -> str:
    if isinstance(activation, LeakyReLU):
        return f"LeakyReLU({activation.slope:g})"
    return "GELU (tanh)" if activation.name == "gelu_tanh" else type(activation).__name__


def curve(lab: Lab, activation: Activation, z: ArrayLike) -> Curve:
    """Softmax needs rivals, so z stands beside two zeros and the curve is the first output. Others ignore them."""
    if not isinstance(activation, Activation):
        raise InvalidInput(f"Expected an activation, such as ReLU(), not {activation!r:.40}.", "BAD_LAYER")
    first = np.array([1.0, 0.0, 0.0])
    x = np.outer(np.asarray(z), first)
    slope = lab.backward(activation, x, np.broadcast_to(first, x.shape)).input
    return Curve(x[:, 0], lab.forward(activation, x)[:, 0], slope[:, 0])


def across(reach: float) -> Array:
    """From -reach to reach, with a gap at zero so that a jump there is drawn as one."""
    half = np.linspace(1e-9, reach, 80)
    return np.concatenate([-half[::-1], [0], half])


def broken_at_zero(z: Array, values: Array) -> tuple[Array, Array]:
    return z, np.where(z == 0, np.nan, values)


def activations(*layers: Activation, lab: Lab | None = None) -> Figure:
    """Each activation beside its derivative. Default: all of them."""
    lab, panels = connection(lab), []
    for layer in layers or (*ELEMENTWISE, GELU("tanh"), Softmax()):
        z, a, slope = curve(lab, layer, across(4))
        chart = Chart(Axis(-4, 4, "z"), Axis(-1.2, 2.2), 190, 130)
        chart.line(*broken_at_zero(z, a), BLUE, 2.8)
        chart.line(*broken_at_zero(z, slope), ORANGE, 2, dashed=True)
        panels.append(chart.panel(name_of(layer), "[z, 0, 0]" if isinstance(layer, Softmax) else ""))
    keys = legend(key(say("output a = f(z)"), BLUE), key(say("slope f′(z)"), ORANGE, "dashed"))
    return Figure(keys + row(panels))


def saturation(*layers: Activation, lab: Lab | None = None) -> Figure:
    """How much of a gradient gets through as z grows, on a log scale. Default: sigmoid, tanh and ReLU."""
    layers = layers or (Sigmoid(), Tanh(), ReLU())
    outputs = Chart(Axis(-10, 10, "z"), Axis(-1.2, 2.2))
    slopes = Chart(Axis(-10, 10, "z"), Axis(-8.5, 0.6, log=True))
    for index, layer in enumerate(layers):
        z, a, slope = curve(connection(lab), layer, across(10))
        outputs.line(*broken_at_zero(z, a), series_colour(index))
        slopes.line(*broken_at_zero(z, np.abs(slope)), series_colour(index))
    panels = outputs.panel(say("Output")), slopes.panel(say("Share of the gradient that gets through"))
    return Figure(row(panels) + series_legend(map(name_of, layers)))


def slope_from_output(*layers: Activation, lab: Lab | None = None) -> Figure:
    """The slope against the output. Where the curve doubles back, the output alone cannot give the slope."""
    panels = []
    for layer in layers or (Sigmoid(), GELU()):
        z, a, slope = curve(connection(lab), layer, np.linspace(-8, 8, 801))
        lowest = int(a.argmin())
        dips = a[lowest] < a[0] - 1e-3
        shown = a <= (-1.5 * a[lowest] if dips else 1)
        with_room = np.append(slope[shown], 2 * slope.min())  # for the label under the dip
        chart = Chart(Axis.around(a[shown], say("output a")), Axis.around(with_room, say("slope f′(z)")))
        chart.line(a, slope, BLUE)
        if dips:
            level = 0.6 * a[lowest]
            chart.line([level, level], [chart.y.low, chart.y.high], INK, 1, dashed=True)
            for side in (slice(lowest, None, -1), slice(lowest, None)):
                twin = curve(connection(lab), layer, [np.interp(level, a[side], z[side])])
                chart.dots(level, twin.slope, ORANGE)
                chart.label((level, twin.slope[0]), f"z ≈ {number(twin.z[0])}", (9, 12), "start")
        panels.append(chart.panel(name_of(layer), say("one output, two slopes") if dips else ""))
    return Figure(row(panels))
