"""Rows of numbers as square pictures."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from layerlab.errors import InvalidInput
from layerlab.harness.wording import say
from layerlab.lab import Lab
from layerlab.layers import Linear
from layerlab.notebook.figure import BLUE, INK, ORANGE, Figure, Words, key, legend, number, row, svg, written
from layerlab.notebook.surroundings import connection
from layerlab.tensors import Array, as_floats

_SIDE = 68
_MAX_PIXELS = 128 * 784


def pictures(x: ArrayLike, captions: Iterable[object] = ()) -> Figure:
    """x: (pictures, pixels) or (pixels,). The larger a value, the more ink."""
    rows, names = _squares(x), list(map(str, captions))
    names += [""] * len(rows)
    tiles = (
        f"<div>{_picture(pixels, name, INK)}{written(name)}</div>" for pixels, name in zip(rows, names, strict=False)
    )
    return Figure(row(tiles, "tiles"))


def detectors(layer: Linear, x: ArrayLike | None = None, *, lab: Lab | None = None) -> Figure:
    """Each row of the layer's weight as a picture. Given one input x, each shows its output, the largest framed."""
    if not isinstance(layer, Linear) or layer.weight is None:
        raise InvalidInput(f"Expected one Linear with weights, such as net[0], not {layer!r:.60}.", "BAD_LAYER")
    outputs = None if x is None else connection(lab).forward(layer, as_floats(x, "x").ravel())
    tiles = []
    for index, weights in enumerate(_squares(layer.weight)):
        name = say("row {index}", index=index)
        kind = "lf-best" if outputs is not None and index == outputs.argmax() else ""
        output = "" if outputs is None else number(outputs[index], 1)
        tiles.append(f'<div class="{kind}">{written(name)}{_picture(weights, name, ORANGE)}{output}</div>')
    keys = key(say("ink here raises the output"), ORANGE, "dot"), key(say("ink here lowers it"), BLUE, "dot")
    return Figure(row(tiles, "tiles") + legend(*keys))


def _squares(values: ArrayLike) -> Array:
    rows = np.atleast_2d(as_floats(values, "x"))
    side = math.isqrt(rows.shape[1])
    if rows.ndim != 2 or side**2 != rows.shape[1] or not 0 < rows.size <= _MAX_PIXELS:
        raise InvalidInput(
            f"Each row is one square picture, such as 64 or 784 pixels, with {_MAX_PIXELS:,} pixels in all at most. "
            f"This has shape {rows.shape}.",
            "SHAPE_MISMATCH",
        )
    return rows.reshape(-1, side, side)


def _picture(pixels: Array, description: Words, positive: str) -> str:
    strength = np.abs(pixels) / (np.abs(pixels).max() or 1)
    cells = (
        f'<path d="M{left} {top}h1v1h-1z" fill="{BLUE if pixels[top, left] < 0 else positive}" '
        f'opacity="{strength[top, left]:.2f}"/>'
        for top, left in np.argwhere(strength > 0.005)
    )
    return svg(_SIDE, _SIDE, f'<g transform="scale({_SIDE / len(pixels)})">{"".join(cells)}</g>', description)
