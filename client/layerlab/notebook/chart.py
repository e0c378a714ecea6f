"""A pair of axes, and marks placed on them in the data's own units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from layerlab.notebook.figure import INK, Words, panel, svg, text
from layerlab.tensors import Array

Point = tuple[float, float]

_LEFT, _TOP, _RIGHT, _BOTTOM = 50, 8, 10, 36
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """On a log axis, `low` and `high` are powers of ten."""

    low: float
    high: float
    title: Words = ""
    log: bool = False

    @classmethod
    def around(cls, values: ArrayLike, title: Words = "", *, log: bool = False) -> Self:
        """One that holds zero, or on a log axis 1, and every finite value, with a little room."""
        placed = np.append(cls(0, 1, log=log).placed(values), 0)
        low, high = placed[np.isfinite(placed)].min(), placed[np.isfinite(placed)].max()
        room = 0.06 * (high - low) or 1
        return cls(low - room, high + room, title, log)

    def placed(self, values: ArrayLike) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(values, dtype=float) if self.log else np.asarray(values, dtype=float)

    def fraction(self, values: ArrayLike) -> Array:
        return (self.placed(values) - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """Round values, each as a fraction of the axis and a label."""
        least = max((self.high - self.low) / most, float(self.log))
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        values = [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return [((value - self.low) / (self.high - self.low), self._label(value)) for value in values]

    def _label(self, value: float) -> str:
        if self.log:
            return "10" + f"{value:.0f}".translate(_RAISED) if value else "1"
        return f"{value:g}".replace("-", "−")


class Chart:
    """`width` and `height` are those of the area inside the axes, in pixels. Marks are cut off at its edge."""

    def __init__(self, x: Axis, y: Axis, width: int = 330, height: int = 200) -> None:
        self.x, self.y, self.width, self.height = x, y, width, height
        self.marks: list[str] = []

    def pixels(self, x: ArrayLike, y: ArrayLike) -> Array:
        """(points, 2)."""
        return np.column_stack([self.x.fraction(x) * self.width, (1 - self.y.fraction(y)) * self.height])

    def path(self, x: ArrayLike, y: ArrayLike) -> str:
        """It is broken at each point that is not finite."""
        steps, pen = [], "M"
        for left, top in self.pixels(x, y).tolist():
            if finite := math.isfinite(left + top):
                steps.append(f"{pen}{left:.1f} {top:.1f}")
            pen = "L" if finite else "M"
        return "".join(steps)

    def line(self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 2.2, *, dashed: bool = False) -> None:
        dashes = ' stroke-dasharray="4 5"' if dashed else ""
        self.marks.append(f'<path d="{self.path(x, y)}" fill="none" stroke="{colour}" stroke-width="{width}"{dashes}/>')

    def area(self, path: str, colour: str, opacity: float) -> None:
        self.marks.append(f'<path d="{path}" fill="{colour}" fill-opacity="{opacity}" fill-rule="evenodd"/>')

    def dots(self, x: ArrayLike, y: ArrayLike, colour: str = INK, radius: float = 5) -> None:
        for left, top in self.pixels(x, y):
            self.marks.append(f'<circle cx="{left:.1f}" cy="{top:.1f}" r="{radius}" fill="{colour}"/>')

    def arrow(self, start: Point, end: Point, colour: str = INK) -> None:
        xs, ys = zip(start, end, strict=True)
        tail, tip = self.pixels(xs, ys)
        if np.hypot(*(tip - tail)) > 1:
            self.line(xs, ys, colour, 2)
            angle = math.degrees(math.atan2(tip[1] - tail[1], tip[0] - tail[0]))
            place = f"translate({tip[0]:.1f} {tip[1]:.1f}) rotate({angle:.1f})"
            self.marks.append(f'<path d="M2 0l-10 4.5v-9z" fill="{colour}" transform="{place}"/>')

    def label(self, at: Point, words: Words, offset: Point, anchor: str = "middle") -> None:
        """`offset` is in pixels, rightwards and downwards."""
        left, top = self.pixels(*at)[0] + offset
        self.marks.append(text(left, top, words, anchor=anchor))

    def panel(self, title: Words, note: Words = "") -> str:
        area = f'<svg width="{self.width}" height="{self.height}">{"".join(self.marks)}</svg>'
        drawing = f'<g transform="translate({_LEFT} {_TOP})">{self._axes()}{area}</g>'
        return panel(title, svg(_LEFT + self.width + _RIGHT, _TOP + self.height + _BOTTOM, drawing, title), note)

    def _axes(self) -> str:
        width, height = self.width, self.height
        parts = [f'<rect width="{width}" height="{height}" fill="none" stroke="#8884"/>']
        crowded = any(len(label) > 4 for _, label in self.x.ticks(width // 32))
        for fraction, label in self.x.ticks(width // (56 if crowded else 32)):
            left = fraction * width
            parts += _rule(f"M{left:.1f} 0v{height}", label), text(left, height + 11, label, "lf-tick")
        for fraction, label in self.y.ticks(height // 32):
            top = (1 - fraction) * height
            parts += _rule(f"M0 {top:.1f}h{width}", label), text(-6, top, label, "lf-tick", "end")
        parts.append(text(width / 2, height + 27, self.x.title, "lf-quiet"))
        parts.append(f'<g transform="rotate(-90)">{text(-height / 2, 8 - _LEFT, self.y.title, "lf-quiet")}</g>')
        return "".join(parts)


def _rule(path: str, label: str) -> str:
    return f'<path d="{path}" stroke="{"#8888" if label == "0" else "#8882"}"/>'
