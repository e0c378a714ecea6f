"""The playground: one neuron with two inputs."""

import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerlab.errors import InvalidInput
from layerlab.harness.wording import say
from layerlab.lab import Lab
from layerlab.layers import Activation, Linear, ReLU, Sigmoid, Softmax, Step, Tanh
from layerlab.notebook.chart import Axis, Chart, Point
from layerlab.notebook.controls import assembled, following, side_by_side, slider
from layerlab.notebook.curves import ELEMENTWISE, across, broken_at_zero, curve, name_of
from layerlab.notebook.figure import BLUE, GREEN, INK, ORANGE, key, legend, number, row, sign_colour, svg, text
from layerlab.notebook.surroundings import connection, extra

_PLANE = 3.4  # a little past the sliders' reach, so that the input's dot is never cut
_SIDE = 240
_DEEPEST = 0.8  # the opacity of the strongest output


def playground(
    *,
    x1: float = 1.0,
    x2: float = 0.5,
    w1: float = 0.8,
    w2: float = 1.4,
    b: float = -0.5,
    activation: Activation = ELEMENTWISE[1],
    lab: Lab | None = None,
) -> Any:
    """A widget. The arguments are where its controls start."""
    if not isinstance(activation, Activation) or isinstance(activation, Softmax):
        raise InvalidInput(f"One neuron takes an activation such as ReLU(), not {activation!r:.40}.", "BAD_LAYER")
    widgets, service = extra("ipywidgets"), connection(lab)
    sliders = [slider("x₁", x1, 3), slider("x₂", x2, 3), slider("w₁", w1, 3), slider("w₂", w2, 3), slider("b", b, 5)]
    options = {name_of(option): option for option in (*ELEMENTWISE, activation)}
    choice = widgets.ToggleButtons(options=list(options), value=name_of(activation), style={"button_width": "auto"})
    choice.layout.margin = "2px 2px 10px"

    def draw(x1: float, x2: float, w1: float, w2: float, b: float, name: str) -> tuple[str, str]:
        neuron = Neuron.computed(service, (x1, x2), (w1, w2), b, options[name])
        charts = _on_the_curve(service, neuron), _plane(service, neuron)
        return _diagram(neuron), _formula(neuron) + row(charts, "pair")

    diagram, charts = following([*sliders, choice], draw)
    diagram.layout.flex = "1 1 300px"
    return assembled(choice, side_by_side(widgets.VBox(sliders), diagram), charts)


@dataclass(frozen=True)
class Neuron:
    x: Point
    w: Point
    b: float
    activation: Activation
    z: float
    a: float
    slope: float

    @classmethod
    def computed(cls, lab: Lab, x: Point, w: Point, b: float, activation: Activation) -> "Neuron":
        # 0.1 + 0.2 - 0.3 must be the 0 that the page shows, or step would fire on a rounding error.
        z = lab.forward(Linear.from_arrays([w], [b]), x).round(9)
        return cls(x, w, b, activation, *(float(values[0]) for values in curve(lab, activation, z)))


def _diagram(neuron: Neuron) -> str:
    def wire(start: Point, end: Point, weight: float) -> str:
        stroke = f'stroke="{sign_colour(weight) if weight else "#888"}" stroke-width="{0.8 + 1.6 * abs(weight):.1f}"'
        return f'<path d="M{start[0]} {start[1]}L{end[0]} {end[1]}" {stroke} stroke-linecap="butt"/>'

    def node(x: float, y: float, name: str, value: str, colour: str = "#888888") -> str:
        circle = f'<circle cx="{x}" cy="{y}" r="31" fill="{colour}22" stroke="{colour}" stroke-width="1.5"/>'
        return circle + text(x, y - 10, name, "lf-quiet") + text(x, y + 7, value, "lf-strong")

    parts = [
        wire((70, 42), (180, 70), neuron.w[0]),
        wire((70, 112), (180, 84), neuron.w[1]),
        wire((210, 134), (210, 108), neuron.b / 2),
        text(132, 34, f"w₁ = {number(neuron.w[0], 1)}"),
        text(132, 121, f"w₂ = {number(neuron.w[1], 1)}"),
        text(210, 144, f"b = {number(neuron.b, 1)}"),
        node(40, 34, "x₁", number(neuron.x[0], 1)),
        node(40, 120, "x₂", number(neuron.x[1], 1)),
        node(210, 77, "z", number(neuron.z)),
        '<path d="M241 77h27M384 77h24" stroke="#888" stroke-width="1.5"/><path d="M412 77l-8 4v-8z" fill="#888"/>',
        '<rect x="268" y="60" width="116" height="34" rx="8" fill="#8882" stroke="#888" stroke-width="1.5"/>',
        text(326, 77, name_of(neuron.activation)),
        node(444, 77, "a", number(neuron.a, 3), GREEN),
    ]
    return svg(478, 154, "".join(parts), say("The neuron as a diagram"))


def _formula(neuron: Neuron) -> str:
    x1, x2, w1, w2, b = (
        f"({number(value, 1)})" if value < 0 else number(value, 1) for value in (*neuron.x, *neuron.w, neuron.b)
    )
    z = f'<b data-name="z">{number(neuron.z)}</b>'
    a = f'<b data-name="a">{number(neuron.a, 3)}</b>'
    steps = f"z = w₁x₁ + w₂x₂ + b = {w1} × {x1} + {w2} × {x2} + {b} = {z}", f"a = f(z) = {a}"
    return row((f"<span>{step}</span>" for step in steps), "formula")


def _on_the_curve(lab: Lab, neuron: Neuron) -> str:
    z, a, slope = neuron.z, neuron.a, neuron.slope
    reach = next(reach for reach in (6, 12, 24) if abs(z) < 0.97 * reach)
    whole = curve(lab, neuron.activation, across(reach))
    chart = Chart(Axis(-reach, reach, "z"), Axis.around(whole.a, "a"), 410, _SIDE)
    chart.line(*broken_at_zero(whole.z, whole.a), GREEN, 2.8)
    chart.line([z, z, -reach], [chart.y.low, a, a], "#888", 1, dashed=True)
    run = np.array([-reach, reach]) / 4
    chart.line(z + run, a + slope * run, INK, 1.3)
    chart.dots(z, a)
    keys = legend(key("a = f(z)", GREEN), key("(z, a)", INK, "dot"), key(say("slope f′(z)"), INK))
    return f"<div>{chart.panel(say('The activation'), say('slope = {slope}', slope=number(slope, 3)))}{keys}</div>"


def _plane(lab: Lab, neuron: Neuron) -> str:
    """The output changes only along w, so one line of samples colours the whole plane."""
    chart = Chart(Axis(-_PLANE, _PLANE, "x₁"), Axis(-_PLANE, _PLANE, "x₂"), _SIDE, _SIDE)
    length = float(np.hypot(*neuron.w))
    along = np.array(neuron.w) / length if length else np.array([1.0, 0.0])
    boundary = -neuron.b / length if length else np.inf  # how far along w it is that z = 0
    reach = _PLANE * np.sqrt(2)
    distances = np.append(np.linspace(-reach, reach, 49), boundary + np.linspace(-0.5, 0.5, 11) * 1e-3)
    distances = np.sort(distances[np.abs(distances) <= reach])
    points = np.outer(distances, along)
    outputs = lab.forward([Linear.from_arrays([neuron.w], [neuron.b]), neuron.activation], points)[:, 0]

    full = 1 if isinstance(neuron.activation, Step | Sigmoid | Tanh) else 6
    stops = "".join(
        f'<stop offset="{(distance / reach + 1) / 2:.4f}" stop-color="{sign_colour(a)}" '
        f'stop-opacity="{_DEEPEST * min(abs(a) / full, 1):.3f}"/>'
        for distance, a in zip(distances, outputs, strict=True)
    )
    (x1, y1), (x2, y2) = chart.pixels(*points[[0, -1]].T).round(1)
    name = f"lf-{uuid.uuid4().hex}"
    chart.marks.append(
        f'<linearGradient id="{name}" gradientUnits="userSpaceOnUse" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}">{stops}'
        f'</linearGradient><rect width="{_SIDE}" height="{_SIDE}" fill="url(#{name})"/>'
    )
    if length:
        ends = boundary * along + np.outer([-reach, reach], [-along[1], along[0]])
        chart.line(ends[:, 0], ends[:, 1], INK, 1.5, dashed=True)
        chart.arrow((0, 0), neuron.w)
        chart.label(neuron.w, "w", (11 * along[0], -11 * along[1]))
    chart.dots(*neuron.x, INK, 6)
    chart.dots(*neuron.x, GREEN, 4)
    keys = legend(key("x", GREEN, "dot"), key("z = 0", INK, "dashed"), _colour_scale(neuron.activation, full))
    return f"<div>{chart.panel(say('The output for every input'))}{keys}</div>"


def _colour_scale(activation: Activation, full: int) -> str:
    low = 0 if isinstance(activation, Step | Sigmoid | ReLU) else -full
    colours = ", ".join([BLUE, "transparent", ORANGE] if low else ["transparent", ORANGE])
    bar = f'<i class="lf-key-scale" style="background:linear-gradient(90deg, {colours});opacity:{_DEEPEST}"></i>'
    return f"<span>a: {number(low, 0)}{bar}{full}{'+' if full > 1 else ''}</span>"
