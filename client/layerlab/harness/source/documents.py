"""Turns the bytes of a script or a notebook into cells of Python."""

import json
import posixpath
import re
import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from typing import Any

from layerlab.harness.scope import LoadError
from layerlab.harness.wording import error, printable, say

MAX_FILE_BYTES = 256 << 20  # a notebook's pictures count
MAX_CODE_CHARACTERS = 2_000_000

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w+)(.*)")
_PROMPT = re.compile(r"(?m)^(?:>>>|\.\.\.)(?: |$)")
_PICTURE = re.compile(r"data:[\w/+.-]{1,100};base64,[\w+/=]*")  # Colab keeps a pasted one in the text
_MAGICS_OF_PYTHON = {"time", "capture", "prun", "add_to"}


@dataclass(frozen=True)
class Cell:
    label: str  # the file name that its code is compiled under
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass
class Document:
    cells: list[Cell] = field(default_factory=list)
    notebook: bool = False
    written: dict[str, "Document"] = field(default_factory=dict)  # what its %%writefile cells would write


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read(path: str, content: bytes) -> Document:
    """Raises `LoadError` for what is neither a script nor a notebook."""
    if len(content) > MAX_FILE_BYTES:
        raise LoadError(error(say("{file} is larger than {limit} MB.", file=path, limit=MAX_FILE_BYTES >> 20)))
    # Browsers save notebooks as .py and .json, and people rename scripts to .ipynb.
    is_json = re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|metadata|nbformat|worksheets)', content)
    if is_json or is_notebook(path):
        document = _notebook(path, content)
    else:
        document = Document([Cell(printable(path), _script(path, content))])
    size = sum(len(cell.text) for part in (document, *document.written.values()) for cell in part.cells)
    if size > MAX_CODE_CHARACTERS:
        sentence = say(
            "{file} holds {size} characters of code, and the limit is {limit}. Move its data to another file.",
            file=path,
            size=size,
            limit=MAX_CODE_CHARACTERS,
        )
        raise LoadError(error(sentence))
    return document


def without_outputs(notebook: bytes, *, with_text: bool = False) -> bytes:
    """The code cells under their old numbers, and on request the text cells, less their pictures.

    A broken notebook is returned as it is, for `read` to explain.
    """
    try:
        sources = _sources(json.loads(notebook), with_text)
    except (ValueError, RecursionError):
        return notebook
    code: dict[str, object] = {"cell_type": "code", "execution_count": None, "outputs": []}
    cells = [
        code | {"metadata": {}, "source": text}
        if is_code and text
        else {"cell_type": "markdown", "metadata": {}, "source": _PICTURE.sub("", text)}
        for is_code, text in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _script(path: str, content: bytes) -> str:
    if b"\0" in content:
        sentence = say("{file} is not a text file in UTF-8. Save the code as a .py file or a notebook.", file=path)
        raise LoadError(error(sentence))
    try:
        return decode_source(content)
    except (SyntaxError, ValueError, LookupError):
        raise LoadError(error(say("{file} is not in UTF-8. Save it again with that encoding.", file=path))) from None


def _notebook(path: str, content: bytes) -> Document:
    try:
        sources = _sources(json.loads(content))
    except (ValueError, RecursionError) as failure:
        if not content.strip():
            sentence = say("{file} is empty. Save the notebook again.", file=path)
        elif _is_cut_short(failure):
            sentence = say("{file} is truncated: it stops in the middle. Save or download it again.", file=path)
        else:
            sentence = say("{file} is damaged, or is not a Jupyter notebook. Save it again from Jupyter.", file=path)
        raise LoadError(error(sentence)) from None
    document = Document(notebook=True)
    for number, (_, source) in enumerate(sources, 1):
        if source:
            text = source.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
            _add(document, path, printable(f"{path}, cell {number}"), printable(text))
    return document


def _is_cut_short(failure: Exception) -> bool:
    if not isinstance(failure, json.JSONDecodeError):
        return isinstance(failure, UnicodeDecodeError) and failure.end == len(failure.object)
    at_the_end = failure.msg.startswith("Unterminated") or len(failure.doc[failure.pos :].strip()) < len("\\u0000")
    return at_the_end and failure.doc.lstrip().startswith("{")


def _sources(notebook: Any, with_text: bool = False) -> list[tuple[bool, str]]:
    """Whether each cell is code, and its source if that is wanted. Format 3 kept its cells in worksheets."""
    try:
        sheets = notebook.get("worksheets") or [notebook]
        cells = [(cell["cell_type"] == "code", cell) for sheet in sheets for cell in sheet["cells"]]
        return [
            (is_code, "".join(cell.get("source") or cell.get("input") or "") if is_code or with_text else "")
            for is_code, cell in cells
        ]
    except (AttributeError, KeyError, TypeError) as failure:
        raise ValueError("not a notebook") from failure


def _add(document: Document, path: str, label: str, text: str) -> None:
    if text.lstrip().startswith(">>> "):  # pasted from a console, which IPython accepts
        text = _PROMPT.sub("", text)
    magic = _CELL_MAGIC.match(text) if "%%" in text else None
    if magic is None:
        document.cells.append(Cell(label, textwrap.dedent(text) if text.lstrip("\n")[:1].isspace() else text))
        return
    name, arguments = magic[1], magic[2].split()
    body = "\n" * magic[0].count("\n") + text[magic.end() :]
    if name == "add_to" and arguments:  # jdc's way to continue a class in a later cell
        header = f"class {arguments[0]}({arguments[0]}):"
        document.cells.append(Cell(label, header + textwrap.indent(body, " ")))
    elif name in _MAGICS_OF_PYTHON:
        document.cells.append(Cell(label, body))
    elif name in ("writefile", "file") and arguments and (target := arguments[-1].strip("'\"")).endswith(".py"):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.removeprefix("/content/")))
        if target not in document.written or not {"-a", "--append"} & set(arguments):
            document.written[target] = Document()
        document.written[target].cells.append(Cell(label, body))
