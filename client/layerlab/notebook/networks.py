"""Whole networks, compared: how they learn, what depth does to a signal, and where they divide the plane."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from layerlab.errors import InvalidInput
from layerlab.harness.wording import say
from layerlab.lab import Lab
from layerlab.layers import Linear
from layerlab.notebook.chart import Axis, Chart
from layerlab.notebook.figure import BLUE, INK, ORANGE, Figure, Words, key, legend, row, series_colour, series_legend
from layerlab.notebook.surroundings import connection, extra
from layerlab.notebook.training import Training
from layerlab.stacks import Layers, flatten
from layerlab.tensors import as_floats


def learning(runs: Mapping[str, Training]) -> Figure:
    """The loss and the size of the gradient at each step, for each named result of `train`."""
    _require_names(runs)
    losses = _compared([run.losses for run in runs.values()], say("training step"))
    sizes = _compared([run.gradient_sizes for run in runs.values()], say("training step"))
    return Figure(row([losses.panel(say("Loss")), sizes.panel(say("Size of the gradient"))]) + series_legend(runs))


def spread(nets: Mapping[str, Layers], x: ArrayLike, *, lab: Lab | None = None) -> Figure:
    """The standard deviation of the activations after each layer, and of the gradients that come back to it.

    A layer is a Linear with the activations that follow it. The gradient at the far end is standard normal.
    """
    _require_names(nets)
    lab, forwards, backwards = connection(lab), [], []
    for net in nets.values():
        layers = list(flatten(net))
        starts = [index for index, layer in enumerate(layers) if index == 0 or isinstance(layer, Linear)]
        signals = [as_floats(x, "x"), *lab.trace(layers, x)]
        grad = np.random.default_rng(0).standard_normal(signals[-1].shape)
        spreads = [float(grad.std())]
        for start, end in reversed(list(zip(starts, [*starts[1:], len(layers)], strict=True))):
            grad = lab.backward(layers[start:end], signals[start], grad).input
            spreads.insert(0, float(grad.std()))
        forwards.append([float(signals[index].std()) for index in (*starts, -1)])
        backwards.append(spreads)
    panels = (
        _compared(forwards, say("layer"), log=True).panel(say("Spread of the activations"), say("forward →")),
        _compared(backwards, say("layer"), log=True).panel(say("Spread of the gradients"), say("← backward")),
    )
    return Figure(row(panels) + series_legend(nets))


def boundaries(nets: Mapping[str, Layers], x: ArrayLike, target: ArrayLike, *, lab: Lab | None = None) -> Figure:
    """Where each network's output is above one half. x: (points, 2); target: a 0 or 1 for each point."""
    _require_names(nets)
    lab, points, ones = connection(lab), as_floats(x, "x"), as_floats(target, "target").ravel() > 0.5
    if points.shape != (len(ones), 2) or not points.size or not np.isfinite(points).all():
        raise InvalidInput(
            f"x is finite, with shape (points, 2) and one target for each. Here x has shape {points.shape}, and "
            f"there are {len(ones)} targets.",
            "SHAPE_MISMATCH",
        )
    reach = 1.15 * float(np.abs(points).max()) or 1
    grid = np.meshgrid(*[np.linspace(-reach, reach, 101)] * 2)
    panels = []
    for name, net in nets.items():
        outputs = lab.forward(net, np.stack(grid, axis=-1))
        if outputs.shape[-1] != 1:
            raise InvalidInput(f"A boundary needs one output, but {name} has {outputs.shape[-1]}.", "SHAPE_MISMATCH")
        contours = extra("contourpy").contour_generator(*grid, outputs[..., 0], line_type="Separate")
        chart = Chart(Axis(-reach, reach, "x₁"), Axis(-reach, reach, "x₂"), 300, 300)
        for colour, levels in ((BLUE, (-np.inf, 0.5)), (ORANGE, (0.5, np.inf))):
            for outline, offsets in zip(*contours.filled(*levels), strict=True):
                chart.area("".join(chart.path(*ring.T) for ring in np.split(outline, offsets[1:-1])), colour, 0.16)
        for colour, chosen in ((BLUE, points[~ones]), (ORANGE, points[ones])):
            chart.dots(chosen[:, 0], chosen[:, 1], colour, 3.5)
        for line in contours.lines(0.5):
            chart.line(line[:, 0], line[:, 1], INK, 1.5)
        right = np.mean((lab.forward(net, points)[:, 0] > 0.5) == ones)
        panels.append(chart.panel(name, say("{share} right", share=f"{right:.0%}")))
    keys = key(say("target 0"), BLUE, "dot"), key(say("target 1"), ORANGE, "dot"), key(say("decision boundary"), INK)
    return Figure(row(panels) + legend(*keys))


def _require_names(given: object) -> None:
    if not isinstance(given, Mapping) or not given:
        raise InvalidInput(f'Name what is compared, as in {{"first": ...}}, not {given!r:.40}.', "BAD_ARGUMENT")


def _compared(series: list[list[float]], along: Words, *, log: bool = False) -> Chart:
    chart = Chart(Axis(0, max(2, *map(len, series)) - 1, along), Axis.around(np.concatenate(series), log=log))
    for index, values in enumerate(series):
        chart.line(range(len(values)), values, series_colour(index))
    return chart
