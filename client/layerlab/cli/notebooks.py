"""`layerlab notebooks`."""

import os
from pathlib import Path

import click

from layerlab.cli.options import FOLDER
from layerlab.errors import Error
from layerlab.feedback.language import CHINESE, choose, translate
from layerlab.harness.wording import say
from layerlab.notebook.surroundings import extra

_PACKAGE = Path(__file__).parents[1]
_FIRST = "1-one-neuron"
_OFFLINE = "--LabApp.extension_manager=readonly"  # the usual one looks for updates on the internet


@click.command("notebooks", context_settings={"ignore_unknown_options": True})
@click.option(
    "--folder",
    type=FOLDER,
    default="~/layerlab-notebooks",
    show_default=True,
    help="Where your copies are kept.",
)
@click.option("--language", type=click.Choice(["en", "zh"], case_sensitive=False), help="Default: your system's.")
@click.option("--copy-only", is_flag=True, help="Do not start JupyterLab: for VS Code or Colab.")
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def command(folder: Path, language: str | None, copy_only: bool, jupyter_options: tuple[str, ...]) -> None:
    """Copy the two lessons to a folder of your own, and open them in JupyterLab.

    A file that is there already is never changed. Other options, such as --no-browser, go to JupyterLab.
    """
    if jupyter_options and (copy_only or not jupyter_options[0].startswith("-")):
        raise click.UsageError(f"{jupyter_options[0]} is not an option here. To choose the folder, use --folder.")
    if language:
        os.environ["LAYERLAB_LANG"] = language  # the kernels inherit it
    jupyter = None if copy_only else extra("jupyterlab.labapp").LabApp
    folder = folder.expanduser().resolve()
    _copy_lessons(folder)
    click.echo(translate(say("Your notebooks are in {folder}. Files already there were left alone.", folder=folder)))
    if jupyter:
        first = f"{_FIRST}.zh.ipynb" if choose() == CHINESE else f"{_FIRST}.ipynb"
        os.chdir(folder)
        place = f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{first}"
        jupyter.serverapp_config = {**jupyter.serverapp_config, "kernel_websocket_connection_class": _undelayed()}
        jupyter.launch_instance([*place, _OFFLINE, *jupyter_options])


def _undelayed() -> type:
    """Jupyter leaves Nagle's algorithm on, which holds each redraw of a widget back until the browser's delayed ACK."""
    usual = extra("jupyter_server.services.kernels.connection.channels").ZMQChannelsWebsocketConnection

    class Undelayed(usual):  # type: ignore[misc, valid-type]
        def connect(self) -> object:
            self.websocket_handler.set_nodelay(True)
            return super().connect()

    return Undelayed


def lessons() -> list[Path]:
    """A wheel holds them in the package; an editable install finds them in the checkout."""
    home = _PACKAGE / "lessons" if (_PACKAGE / "lessons").is_dir() else _PACKAGE.parents[1] / "examples/notebooks"
    return sorted([*home.glob("*.ipynb"), *home.glob("*.toml")])


def _copy_lessons(folder: Path) -> None:
    if not (originals := lessons()):
        raise Error("This copy of layerlab has no lessons. Install it from its wheel or its source.", "NO_LESSONS")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for original in originals:
            if not os.path.lexists(copy := folder / original.name):
                with copy.open("xb") as file:
                    file.write(original.read_bytes())
    except OSError as fault:
        raise Error(
            f"Cannot write in {folder}: {fault.strerror}. Choose another with --folder.", "CANNOT_WRITE"
        ) from None
