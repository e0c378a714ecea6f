"""What a plot needs from around it: a connection, the optional packages and the notebook that it runs in."""

import importlib
import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

from layerlab.connecting import connect
from layerlab.errors import Error, InvalidInput
from layerlab.feedback import translate
from layerlab.harness.wording import say
from layerlab.lab import Lab

_shared = cache(connect)


def connection(lab: Lab | None) -> Lab:
    if not isinstance(lab, Lab | None):
        raise InvalidInput(f"lab is what layerlab.connect() returns, not {lab!r:.40}.", "BAD_ARGUMENT")
    return lab or _shared()


def extra(module: str) -> Any:
    """A module that the `notebook` extra brings."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as missing:
        sentence = say(
            "This needs {package}, which comes with layerlab's notebook extra. Install layerlab again with [notebook] "
            'after the name of its wheel or folder, as in: pip install ".[notebook]"',
            package=module.partition(".")[0],
        )
        raise Error(translate(sentence), "MISSING_EXTRA") from missing


def notebook_path() -> Path | None:
    """The running notebook's file. JupyterLab and VS Code tell the kernel of it; Colab has none."""
    names = vars(sys.modules["__main__"])
    name = names.get("__vsc_ipynb_file__") or names.get("__session__")
    return Path(name) if name else None


def use_language(language: str | None = None) -> None:
    """Puts plots and reports into "en" or "zh". With no argument, a notebook named *.zh.ipynb gets Chinese."""
    if language not in (None, "en", "zh"):
        raise InvalidInput(f'The language is "en" or "zh", not {language!r:.40}.', "BAD_ARGUMENT")
    path = notebook_path()
    if language or (path and ".zh" in path.name):
        os.environ["LAYERLAB_LANG"] = language or "zh"
