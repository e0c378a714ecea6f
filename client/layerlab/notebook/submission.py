"""A form that hands in the notebook. Unlike a call in a cell, it spends no attempt when all cells are run."""

import inspect
from pathlib import Path
from types import FunctionType
from typing import Any

from layerlab.connecting import connect
from layerlab.course.work import damage, read_work
from layerlab.errors import Error
from layerlab.feedback import translate
from layerlab.harness.source.documents import read
from layerlab.harness.wording import say
from layerlab.notebook.controls import side_by_side
from layerlab.notebook.figure import written
from layerlab.notebook.surroundings import extra, notebook_path
from layerlab.v1.assignment_pb2 import SourceFile


def hand_in(assignment_id: str, *work: object) -> Any:
    """A widget that submits the saved notebook, but only if it holds `work`, classes or functions, as last run."""
    widgets, here = extra("ipywidgets"), notebook_path()
    look = {"style": {"description_width": "100px"}, "layout": {"width": "520px"}}
    link = widgets.Password(description=written(say("Invitation link")), **look)
    file = widgets.Text(here.name if here else "", description=written(say("Notebook file")), **look)
    button = widgets.Button(description=translate(say("Hand in")), button_style="primary")
    outcome = widgets.HTML()

    invitation = ""
    latest: tuple[str, list[SourceFile]] | None = None  # the second click of a double click must not spend an attempt
    receipt = ""

    def submit(_: object) -> None:
        nonlocal invitation, latest, receipt
        if link.value.strip():  # some editors save a widget's value in the notebook, and the link is a secret
            invitation, link.value, link.placeholder = link.value.strip(), "", "••••••••"
        outcome.value = written(say("Handing in…"))
        try:
            if not invitation or not file.value.strip():
                raise Error(translate(say("Fill in both the invitation link and the notebook's file.")), "BAD_ARGUMENT")
            path = (here.parent if here else Path()) / file.value.strip()
            sent = invitation, _saved(path, work)
            if sent != latest:
                latest = None  # a call that fails may still have arrived
                with connect(invitation) as course:
                    receipt, latest = course.submit(assignment_id, path)._repr_html_(), sent
            outcome.value = receipt
        except Error as failure:
            outcome.value = written(failure.message)

    button.on_click(submit)
    return widgets.VBox([link, side_by_side(file, button), outcome])


def _saved(path: Path, work: tuple[object, ...]) -> list[SourceFile]:
    """The files on disk, which are what would be graded."""
    files = read_work([path])
    for file in files:
        if why := damage(file.path, file.content):
            raise Error(translate(why), "NOT_SAVED")
    cells = [cell for file in files if file.content.strip() for cell in read(file.path, file.content).cells]
    code = "\n".join(line for cell in cells for line in cell.text.splitlines())
    members = [member for item in work for member in (vars(item).values() if isinstance(item, type) else [item])]
    for function in filter(inspect.isfunction, members):
        if _source(function) not in code:
            sentence = say(
                "Nothing was handed in: {file} does not hold the {name} that you last ran. "
                "Run your cell and this one again, save the notebook, and then try once more.",
                file=path.name,
                name=function.__qualname__,
            )
            raise Error(translate(sentence), "NOT_SAVED")
    return files


def _source(function: FunctionType) -> str:
    try:
        return "\n".join(inspect.getsource(function).strip().splitlines())
    except OSError:  # nobody typed it, as with a dataclass's methods
        return ""
