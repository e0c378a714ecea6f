"""Lists what a definition uses from installed packages."""

import ast
import contextlib
import itertools
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from layerlab.harness.glance import all_names
from layerlab.harness.scope import LoadError
from layerlab.harness.source.execution import compiled
from layerlab.harness.source.imports import Importer
from layerlab.harness.source.outline import Statement

_DOTTED = re.compile(r"#.*|(?<![\w.])([^\W\d]\w*)((?:\.\w+)*)")


class Use(NamedTuple):
    """`name.attributes`, written in the file at `path`."""

    path: str
    name: str
    attributes: str = ""


class Libraries:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._steps: dict[Statement, set[Use | str]] = {}

    def of(self, path: str, name: str) -> frozenset[str]:
        seen: set[Use | Statement | str] = set()
        pending: list[Use | Statement | str] = [Use(path, name)]
        paths: dict[Statement, str] = {}
        while pending:
            item = pending.pop()
            if item not in seen:
                seen.add(item)
                with contextlib.suppress(LoadError):  # loading reports it, if it matters
                    if isinstance(item, Use):
                        behind = list(self._behind(item))
                        paths |= {statement: item.path for statement in behind if isinstance(statement, Statement)}
                        pending += behind
                    elif isinstance(item, Statement):
                        pending += self._used_by(paths[item], item)
        return frozenset(item for item in seen if isinstance(item, str))

    def _behind(self, use: Use) -> Iterator[Use | Statement | str]:
        outline = self._importer.namespace(use.path).outline
        for statement in reversed(outline.bindings.get(use.name) or outline.stars):
            if isinstance(node := statement.node, ast.Import | ast.ImportFrom):
                yield from self._imported(node, node.names[0], use)
                continue
            yield statement
            if not statement.branches and not _builds_on(statement, use.name):
                break
        if any(statement.kind == "class" for statement in outline.bindings.get(use.name, ())):
            yield from outline.changes.get(use.name, ())

    def _used_by(self, path: str, statement: Statement) -> set[Use | str]:
        """The text gives the dotted names, and the compiled code tells them from locals and words in strings."""
        if statement not in self._steps:
            names, text = set(all_names(compiled(statement))), _text(statement)
            written = {Use(path, name, rest) for name, rest in _DOTTED.findall(text)}
            steps: set[Use | str] = {u for u in written if names.issuperset((u.name + u.attributes).split("."))}
            for node in ast.walk(statement.node) if "import " in text else ():
                if isinstance(node, ast.Import | ast.ImportFrom):
                    for alias, use in itertools.product(node.names, written):
                        if use.name == (alias.asname or alias.name.partition(".")[0]):
                            steps.update(self._imported(node, alias, use))
            self._steps[statement] = steps
        return self._steps[statement]

    def _imported(self, node: ast.Import | ast.ImportFrom, alias: ast.alias, use: Use) -> Iterator[Use | str]:
        if isinstance(node, ast.Import):
            module, level, attributes = alias.name if alias.asname else use.name, 0, use.attributes
        else:
            module, level = node.module or "", node.level
            attributes = f".{use.name if alias.name == '*' else alias.name}{use.attributes}"
        if sibling := self._importer.locate(use.path, module, level):
            first, dot, rest = attributes[1:].partition(".")
            yield Use(sibling, first, dot + rest)
        elif alias.name != "*" or hasattr(sys.modules.get(module), use.name):
            yield module + attributes


def _text(statement: Statement) -> str:
    node = statement.node
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return "\n".join(statement.cell.lines[first - 1 : node.end_lineno])


def _builds_on(statement: Statement, name: str) -> bool:
    if isinstance(statement.node, ast.ClassDef):
        return any(isinstance(base, ast.Name) and base.id == name for base in statement.node.bases)
    return statement.kind == "assignment"
