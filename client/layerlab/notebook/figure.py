"""Figures are HTML and SVG, so the page gives them its theme and its fonts, and a redraw is quick."""

import html
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from layerlab.errors import Error
from layerlab.feedback import translate
from layerlab.v1.report_pb2 import Text

Words = Text | str

BLUE, ORANGE, GREEN, PURPLE, PINK = "#3b8eea", "#ee8420", "#22a875", "#a173e8", "#e2588f"
INK = "currentColor"
_SERIES = (BLUE, ORANGE, GREEN, PURPLE, PINK)


@dataclass(frozen=True, repr=False)
class Figure:
    """It draws itself as a cell's value."""

    body: str

    def html(self) -> str:
        """A fragment that carries its own styles, and takes its light or dark colours from the page around it."""
        return framed(styles() + self.body)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a web page that needs no other file."""
        try:
            Path(path).write_text(f'<!doctype html><meta charset="utf-8">{self.html()}', encoding="utf-8")
        except OSError as fault:
            raise Error(f"Cannot write {path}: {fault.strerror}.", "CANNOT_WRITE") from None

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return "<Figure: show it in a notebook, or .save('figure.html')>"


@cache
def styles() -> str:
    return f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


def framed(body: str) -> str:
    return f'<div class="layerlab-figure">{body}</div>'


def written(words: Words) -> str:
    """In the reader's language, and safe in a page."""
    return html.escape(translate(words) if isinstance(words, Text) else str(words))


def number(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−")


def series_colour(index: int) -> str:
    return _SERIES[index % len(_SERIES)]


def sign_colour(value: float) -> str:
    return BLUE if value < 0 else ORANGE


def row(parts: Iterable[str], kind: str = "panels") -> str:
    return f'<div class="lf-{kind}">{"".join(parts)}</div>'


def panel(title: Words, drawing: str, note: Words = "") -> str:
    return f'<div class="lf-panel"><div class="lf-title"><b>{written(title)}</b>{written(note)}</div>{drawing}</div>'


def key(words: Words, colour: str, shape: str = "line") -> str:
    """One entry of a legend. shape: line, dashed or dot."""
    return f'<span><i class="lf-key-{shape}" style="color:{colour}"></i>{written(words)}</span>'


def legend(*keys: str) -> str:
    return row(keys, "legend")


def series_legend(names: Iterable[Words]) -> str:
    return legend(*(key(name, series_colour(index)) for index, name in enumerate(names)))


def svg(width: float, height: float, content: str, description: Words) -> str:
    return (
        f'<svg width="{width}" viewBox="0 0 {width} {height}" role="img" aria-label="{written(description)}">'
        f"{content}</svg>"
    )


def text(x: float, y: float, words: Words, kind: str = "", anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" class="{kind}">{written(words)}</text>'
