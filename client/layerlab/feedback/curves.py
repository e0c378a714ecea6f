"""Draws a learner's activation over the right one, as SVG."""

import math
from collections.abc import Sequence
from html import escape

from layerlab.feedback.language import translate
from layerlab.harness.wording import say
from layerlab.v1.report_pb2 import Curve

WIDTH, HEIGHT = 320, 180
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, WIDTH - 8, 8, HEIGHT - 20
MAX_POINTS = 400


def figure(curve: Curve, language: str) -> str:
    stride = len(curve.x) // MAX_POINTS + 1
    x, expected, actual = curve.x[::stride], curve.expected[::stride], curve.actual[::stride]
    if len(x) < 2 or not expected or not all(map(math.isfinite, (*x, *expected))) or x[0] >= x[-1]:
        return ""
    low, high = _extent(expected, actual)
    x_scale, y_scale = (_RIGHT - _LEFT) / (x[-1] - x[0]), (_BOTTOM - _TOP) / (high - low)
    across = [f"{_LEFT + (value - x[0]) * x_scale:.1f}" for value in x]

    def path(values: Sequence[float]) -> str:
        """The pen lifts where a value is NaN or off the chart."""
        steps, pen = [], "M"
        for column, value in zip(across, values, strict=False):
            if low <= value <= high:
                steps.append(f"{pen}{column} {_BOTTOM - (value - low) * y_scale:.1f}")
            pen = "L" if low <= value <= high else "M"
        return "".join(steps)

    grid = []
    for tick in _ticks(low, high):
        y, style = _BOTTOM - (tick - low) * y_scale, "grid" if tick else "axis"
        grid.append(f'<path class="ll-{style}" d="M{_LEFT} {y:.1f}H{_RIGHT}"/>')
        grid.append(f'<text x="{_LEFT - 6}" y="{y + 3.5:.1f}" text-anchor="end">{tick:g}</text>')
    for tick in _ticks(x[0], x[-1]):
        column, style = _LEFT + (tick - x[0]) * x_scale, "grid" if tick else "axis"
        grid.append(f'<path class="ll-{style}" d="M{column:.1f} {_TOP}V{_BOTTOM}"/>')
        grid.append(f'<text x="{column:.1f}" y="{HEIGHT - 5}" text-anchor="middle">{tick:g}</text>')

    name = escape(translate(say("Output") if curve.part == "output" else say("Derivative"), language))
    right, yours = (escape(translate(text, language)) for text in (say("expected"), say("yours")))
    return (
        f'<figure><figcaption><b>{name}</b><span class="ll-key-expected">{right}</span>'
        f'<span class="ll-key-actual">{yours}</span></figcaption>'
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" role="img" aria-label="{name}" fill="none">'
        f'{"".join(grid)}<path class="ll-expected" stroke="#2da44e" d="{path(expected)}"/>'
        f'<path class="ll-actual" stroke="#e5534b" d="{path(actual)}"/></svg>'
        f"{_gap(x, expected, actual, high - low, language)}</figure>"
    )


def _extent(expected: Sequence[float], actual: Sequence[float]) -> tuple[float, float]:
    """Room for both curves, unless the learner's runs so far off that the right one would look flat."""
    low, high = min(expected), max(expected)
    reach = 3 * (high - low or abs(high) or 1)
    shown = [low, high, *(value for value in actual if low - reach <= value <= high + reach)]
    margin = (max(shown) - min(shown) or reach) * 0.06
    return min(shown) - margin, max(shown) + margin


def _ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _gap(x: Sequence[float], expected: Sequence[float], actual: Sequence[float], height: float, language: str) -> str:
    """Curves that lie on top of each other need a word."""
    gaps = [(abs(theirs - right), at) for at, right, theirs in zip(x, expected, actual, strict=False)]
    if not gaps or not all(gap < height / 100 for gap, _ in gaps) or max(gaps)[0] < height * 1e-6:
        return ""
    gap, at = max(gaps)
    text = say("They differ by up to {gap}, at x = {x}.", gap=f"{gap:.2g}", x=f"{at:.3g}")
    return f'<div class="ll-quiet">{escape(translate(text, language))}</div>'
