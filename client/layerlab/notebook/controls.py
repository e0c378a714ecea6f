"""Sliders, and drawings that follow them. Only ipywidgets' own widgets: JupyterLab, VS Code and Colab have those."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any

from layerlab.errors import Error, InvalidInput
from layerlab.notebook.figure import Words, framed, styles, written
from layerlab.notebook.surroundings import extra


def slider(label: Words, value: float, reach: float, step: float = 0.1, label_width: int = 24) -> Any:
    """From -reach to reach."""
    if not isinstance(value, numbers.Real) or not -reach <= float(value) <= reach:
        raise InvalidInput(f"{written(label)} goes from {-reach:g} to {reach:g}, not {value!r:.40}.", "BAD_ARGUMENT")
    return extra("ipywidgets").FloatSlider(
        value,
        min=-reach,
        max=reach,
        step=step,
        description=written(label),
        readout_format=".1f" if step < 1 else ".0f",
        style={"description_width": f"{label_width}px"},
        layout={"width": f"{266 + label_width}px"},
    )


def side_by_side(*children: Any) -> Any:
    return extra("ipywidgets").Box(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def assembled(*children: Any) -> Any:
    """The styles get a widget of their own: sent with each drawing, they would make the whole page restyle."""
    widgets = extra("ipywidgets")
    return widgets.VBox([widgets.HTML(styles(), layout={"display": "none"}), *children])


def following(controls: Sequence[Any], draw: Callable[..., Sequence[str]]) -> list[Any]:
    """A widget for each drawing that `draw` makes from the controls' values."""

    def drawn() -> list[str]:
        return [framed(body) for body in draw(*(control.value for control in controls))]

    def redraw(_: object) -> None:
        try:
            drawings = drawn()
        except Error as failure:  # it would go to a log that nobody reads, and leave old numbers on show
            drawings = [""] * (len(views) - 1) + [written(failure.message)]
        for view, drawing in zip(views, drawings, strict=True):
            view.value = drawing

    views = [extra("ipywidgets").HTML(drawing, layout={"max_width": "100%"}) for drawing in drawn()]
    for control in controls:
        control.observe(redraw, "value")
    return views
