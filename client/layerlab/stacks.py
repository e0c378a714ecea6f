"""Layers in a row, and the tables that show them."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from layerlab.errors import InvalidInput
from layerlab.feedback.language import ENGLISH, translate
from layerlab.harness.wording import say
from layerlab.layers import Activation, Layer, Linear


class Stack(list[Layer]):
    """A list of layers that shows as a table in a notebook."""

    def _repr_html_(self) -> str:
        rows = [
            (str(layer), _shape(layer.weight), _shape(layer.bias))
            if isinstance(layer, Linear)
            else (str(layer), "", "")
            for layer in self
        ]
        return _html_table([translate(each) for each in (say("Layer"), say("Weights"), say("Biases"))], rows)


@dataclass(frozen=True, repr=False)
class Resident(Sequence[Layer]):
    """A stack that the server holds. It keeps the layers too, to send to a server that has lost them."""

    layers: tuple[Layer, ...]
    stack_id: str

    @overload
    def __getitem__(self, index: int) -> Layer: ...
    @overload
    def __getitem__(self, index: slice) -> Stack: ...
    def __getitem__(self, index: int | slice) -> Layer | Stack:
        return Stack(self.layers[index]) if isinstance(index, slice) else self.layers[index]

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"<uploaded {list(self.layers)}>"

    def _repr_html_(self) -> str:
        return Stack(self.layers)._repr_html_()


Layers = Layer | Sequence["Layers"]


def flatten(layers: Layers, depth: int = 0) -> Iterator[Layer]:
    if isinstance(layers, Linear | Activation):
        yield layers
    elif isinstance(layers, type) and issubclass(layers, Linear | Activation):
        raise InvalidInput(f"{layers.__name__} is a class. Pass a layer: {layers.__name__}(...).", "BAD_LAYER")
    elif isinstance(layers, Sequence) and not isinstance(layers, str) and depth < 8:
        for inner in layers:
            yield from flatten(inner, depth + 1)
    else:
        raise InvalidInput(
            f"Expected a layerlab layer, such as Linear(4, 3) or ReLU(), or a list of them, but got a "
            f"{type(layers).__module__}.{type(layers).__name__}. To test a layer of your own, use lab.check.",
            "BAD_LAYER",
        )


class LayerCount(NamedTuple):
    layer: str
    weights: int
    biases: int
    total: int


@dataclass(frozen=True, repr=False)
class ParamCount:
    """`layers` has an entry for each layer; an activation's counts are zero."""

    layers: tuple[LayerCount, ...]
    total: int

    @property
    def weights(self) -> int:
        return sum(count.weights for count in self.layers)

    @property
    def biases(self) -> int:
        return sum(count.biases for count in self.layers)

    def _rows(self, language: str | None = None) -> list[Sequence[str]]:
        words = say("Layer"), say("Weights"), say("Biases"), say("Parameters"), say("Total")
        *headings, total = (translate(word, language) for word in words)
        counts = [*self.layers, LayerCount(total, self.weights, self.biases, self.total)]
        return [headings, *([name, *(f"{number:,}" for number in numbers)] for name, *numbers in counts)]

    def __repr__(self) -> str:
        rows = self._rows(ENGLISH)  # wide characters would break the columns
        first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)

    def _repr_html_(self) -> str:
        headings, *rows = self._rows()
        return _html_table(headings, rows)


def _shape(array: Any) -> str:
    return "none" if array is None else f"{array.shape} {array.dtype}"


def _html_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ["left"] + ["right"] * (len(cells) - 1)
        drawn = (
            f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{''.join(drawn)}</tr>"

    return (
        f"<table><thead>{line('th', headings)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
    )
