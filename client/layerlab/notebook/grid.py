"""A Linear(2, 2) as what it does to a grid."""

import math
from typing import Any

import numpy as np

from layerlab.harness.wording import say
from layerlab.lab import Lab
from layerlab.layers import Linear
from layerlab.notebook.chart import Axis, Chart
from layerlab.notebook.controls import assembled, following, side_by_side, slider
from layerlab.notebook.figure import BLUE, GREEN, INK, ORANGE, PURPLE, key, legend, number, row
from layerlab.notebook.surroundings import connection, extra
from layerlab.tensors import Array

_SPAN = np.linspace(-2, 2, 9)
_LINES = np.array([[(at, -2), (at, 2)] for at in _SPAN] + [[(-2, at), (2, at)] for at in _SPAN])
# An F has no symmetry, so a turn and a mirror image both show.
_LETTER = np.array([(-6, -6), (-4, -6), (-4, 0), (-1, 0), (-1, 2), (-4, 2), (-4, 4), (0, 4), (0, 6), (-6, 6)]) / 4
_CORNER = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)])


def transformation(*, lab: Lab | None = None) -> Any:
    """A widget in which W scales, shears and then rotates a grid, and b shifts it."""
    widgets, service = extra("ipywidgets"), connection(lab)
    settings = [
        (say("rotate (°)"), 30, 180, 5),
        (say("shear"), 0, 2, 0.1),
        (say("shift b₁"), 0, 3, 0.1),
        (say("scale x₁"), 1.5, 2, 0.1),
        (say("scale x₂"), 1, 2, 0.1),
        (say("shift b₂"), 0, 3, 0.1),
    ]
    sliders = [slider(*setting, label_width=76) for setting in settings]

    def draw(degrees: float, shear: float, b1: float, scale1: float, scale2: float, b2: float) -> list[str]:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        layer = service.collapse(
            [
                Linear.from_arrays([[scale1, 0], [0, scale2]]),
                Linear.from_arrays([[1, shear], [0, 1]]),
                Linear.from_arrays([[cos, -sin], [sin, cos]], [b1, b2]),
            ]
        )
        moved = service.forward_many((layer, points) for points in (_LINES, _LETTER, _CORNER))
        panels = _grid("x", _LINES, _LETTER, _CORNER).panel(say("Input")), _grid("y", *moved).panel(say("Output"))
        keys = key(say("first column of W"), ORANGE), key(say("second column of W"), GREEN), key("b", INK, "dashed")
        return [_formula(layer) + row(panels, "pair") + legend(*keys)]

    (view,) = following(sliders, draw)
    return assembled(side_by_side(widgets.VBox(sliders[:3]), widgets.VBox(sliders[3:])), view)


def _formula(layer: Linear) -> str:
    def matrix(name: str, columns: Array, colours: tuple[str, ...]) -> str:
        cells = (
            f'<b style="color:{colour}">{number(value)}</b>'
            for column, colour in zip(columns, colours, strict=True)
            for value in column
        )
        return f'<span class="lf-matrix" data-name="{name}">{"".join(cells)}</span>'

    assert layer.weight is not None and layer.bias is not None
    weight, bias = matrix("W", layer.weight.T, (ORANGE, GREEN)), matrix("b", layer.bias[None], (INK,))
    return row(["<span>y = Wx + b =</span>", weight, "<span>x +</span>", bias, "<span></span>"], "formula")


def _grid(name: str, lines: Array, letter: Array, corner: Array) -> Chart:
    chart = Chart(Axis(-4, 4, f"{name}₁"), Axis(-4, 4, f"{name}₂"), 320, 320)
    for ends in lines:
        chart.line(ends[:, 0], ends[:, 1], f"{BLUE}99", 1)
    chart.area(chart.path(*letter.T), PURPLE, 0.7)
    origin, first, second = map(tuple, corner)
    chart.line([0, origin[0]], [0, origin[1]], INK, 1.5, dashed=True)
    chart.arrow(origin, first, ORANGE)
    chart.arrow(origin, second, GREEN)
    chart.dots(origin[0], origin[1], radius=3)
    return chart
