"""Parses a cell. Where that fails, it saves the top-level blocks that do parse, and explains the others."""

import ast
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from layerlab.harness.source.documents import Cell
from layerlab.harness.wording import error, say
from layerlab.v1.report_pb2 import Finding, Frame

MAX_ERRORS = 50  # in one cell; what follows them is taken as one block

_RUN = re.compile(r"(?m)^%run +(?:-\w +)*['\"]?(?:\./)?([A-Za-z_][\w/]*)(?:\.py|\.ipynb)?['\"]?[ \t]*$")
_PYLAB = re.compile(r"(?m)^%pylab\b.*")
_MAGIC = re.compile(r"(?m)^([ \t]*+)(?:[\w, ]+= *)?(?:%[A-Za-z]|!(?!=))(?:.*\\\n)*.*")
# Strings and comments are matched only to step over them.
_BLOCK_START = re.compile(
    r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"[^"\n]*"|'[^'\n]*'|#.*|^@.*(?:\n@.*)*(?:\n\w)?'''
    r"|^(?!(?:else|elif|except|finally)\b)(?P<start>(?=[^\s#)\]}]))",
    re.MULTILINE,
)
_DEFINES = re.compile(
    r"(?m)^(?:(?:def|class)\s+(\w+)|(\w+)\s*[=＝]\s*lambda\b|(\w+)\.\w+\s*=\s*lambda\b|@[\w.]+\((\w+)\))"
)
_ASSIGNS = re.compile(r"\w+(?=\s*[=＝])")
_PUNCTUATION = {"。": ".", "、": ",", "“": '"', "”": '"', "‘": "'", "’": "'", "【": "[", "】": "]", "—": "-", "−": "-"}


@dataclass(frozen=True)
class Broken:
    """A block that does not parse."""

    finding: Finding
    defines: frozenset[str]  # the classes and functions that it seems to define
    assigns: frozenset[str]


def parse(cell: Cell) -> list[ast.stmt | Broken]:
    text = cell.text
    if "%" in text or "!" in text:
        text = _RUN.sub(lambda run: f"from {run[1].replace('/', '.')} import *", text)
        text = _PYLAB.sub("import numpy, numpy as np; from numpy import *", text)
        text = _MAGIC.sub(lambda magic: f"{magic[1]}pass" + "\n" * magic[0].count("\n"), text)
    for version in dict.fromkeys([text, cell.text]):  # what looked like a magic may have been `%n` on its own line
        parsed = _parse(version)
        if isinstance(parsed, list):
            break
    else:
        return list(_salvage(cell.label, text))
    nodes: list[ast.stmt | Broken] = []
    for node in parsed:
        if isinstance(node, ast.Return) and nodes and isinstance(above := nodes[-1], ast.ClassDef | ast.FunctionDef):
            failure = SyntaxError("'return' outside function", (None, node.lineno, None, None))
            nodes.append(Broken(explain(failure, cell.label, version), frozenset([above.name]), frozenset()))
        else:
            nodes.append(node)
    return nodes


def _parse(text: str) -> list[ast.stmt] | SyntaxError:
    try:
        return ast.parse(text, "<cell>").body
    except SyntaxError as failure:
        return failure
    except (RecursionError, MemoryError):
        return SyntaxError("the code is nested too deeply")
    except ValueError as failure:
        return SyntaxError(str(failure))


def _salvage(label: str, text: str) -> Iterator[ast.stmt | Broken]:
    starts = {0} | {m.start() for m in _BLOCK_START.finditer(text) if m.lastgroup or m[0].startswith("@")}
    ordered = sorted(starts)
    blocks = [text[start:end] for start, end in zip(ordered, [*ordered[1:], len(text)], strict=True)]
    line = errors = index = 0
    above = ""
    while index < len(blocks):
        if errors == MAX_ERRORS:
            blocks[index:] = ["".join(blocks[index:])]
        block = blocks[index]
        index += 1
        parsed = _parse(block)
        if isinstance(parsed, SyntaxError):
            # A bracket may go on in the first column, and a body may have lost its indentation.
            end = index
            while end < len(blocks) and not blocks[end].startswith(("def ", "class ", "@", "import ", "from ")):
                end += 1
            if end > index and isinstance(joined := _parse(whole := block + "".join(blocks[index:end])), list):
                block, parsed, index = whole, joined, end
        if isinstance(parsed, SyntaxError):
            errors += 1
            # Indented lines after a stray one belong to the definition above it.
            yield _broken(label, block, line, parsed, above if parsed.msg == "unexpected indent" else "")
        else:
            above = next((node.name for node in parsed if isinstance(node, ast.ClassDef | ast.FunctionDef)), above)
            yield from (ast.increment_lineno(node, line) for node in parsed)
        line += block.count("\n")


def _broken(label: str, block: str, lines_before: int, failure: SyntaxError, above: str) -> Broken:
    defines = frozenset(name for names in [*_DEFINES.findall(block), [above]] for name in names if name)
    assigned = _ASSIGNS.match(block)
    failure.msg = re.sub(r"(?<=line )\d+", lambda number: str(int(number[0]) + lines_before), failure.msg)
    return Broken(explain(failure, label, block, lines_before), defines, frozenset([assigned[0]] if assigned else []))


def explain(failure: SyntaxError, label: str, text: str, lines_before: int = 0) -> Finding:
    lines = text.split("\n")
    number = min(failure.lineno or 1, len(lines))
    line = lines_before + number
    cause = failure.msg.rstrip("?.")
    sentences = [say("{file} has a syntax error on line {line}: {cause}.", file=label, line=line, cause=cause)]
    if code_point := re.search(r"U\+([0-9A-F]{4})\b", failure.msg):
        typed = chr(int(code_point[1], 16))
        meant = _PUNCTUATION.get(typed) or unicodedata.normalize("NFKC", typed)
        if meant == " ":
            sentences.append(say("The line holds a full-width or non-breaking space. Retype its spaces."))
        elif meant.isascii():
            sentences.append(
                say(
                    "{typed} is full-width punctuation, and Python needs {meant} here. "
                    "Switch your input method to English and retype it.",
                    typed=typed,
                    meant=meant,
                )
            )
    return error(*sentences, frames=[Frame(file=label, line=line, code=lines[number - 1].strip()[:200])])
