"""Lists what a definition uses from installed packages."""

import ast
import re
import sys
from collections.abc import Iterator
from types import CodeType

from layerlab.harness.scope import LoadError
from layerlab.harness.source.execution import compiled
from layerlab.harness.source.imports import Importer
from layerlab.harness.source.outline import Statement

_DOTTED = re.compile(r"#.*|(?<![\w.])([^\W\d]\w*)((?:\.\w+)*)")


class Libraries:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._seen: set[tuple[str, str, str]] = set()

    def of(self, path: str, name: str, attributes: str = "") -> Iterator[str]:
        """What lies behind `name` in a file, where it is used as `name.attributes`."""
        if (path, name, attributes) in self._seen:
            return
        self._seen.add((path, name, attributes))
        try:
            outline = self._importer.namespace(path).outline
            bindings = outline.bindings.get(name, [])
            for statement in reversed(bindings or outline.stars):
                if isinstance(statement.node, ast.Import | ast.ImportFrom):
                    yield from self._imported(path, statement.node, statement.node.names[0], name, attributes)
                    continue
                uses = _uses(statement)
                yield from self._used(path, statement, uses - {(name, "")})
                for change in outline.changes.get(name, ()):
                    yield from self._used(path, change, _uses(change))
                if not statement.branches and not _builds_on(statement, name):
                    break
        except LoadError:
            return

    def _used(self, path: str, statement: Statement, uses: set[tuple[str, str]]) -> Iterator[str]:
        for name, attributes in uses:
            yield from self.of(path, name, attributes)
        if "import " in (text := _text(statement)):
            for node in ast.walk(statement.node):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    for alias in node.names:
                        bound = alias.asname or alias.name.partition(".")[0]
                        for name, attributes in _DOTTED.findall(text):
                            if name == bound:
                                yield from self._imported(path, node, alias, name, attributes)

    def _imported(
        self, path: str, node: ast.Import | ast.ImportFrom, alias: ast.alias, name: str, attributes: str
    ) -> Iterator[str]:
        if isinstance(node, ast.Import):
            module, level = alias.name if alias.asname else name, 0
        else:
            module, level = node.module or "", node.level
            attributes = f".{name if alias.name == '*' else alias.name}{attributes}"
        if sibling := self._importer.locate(path, module, level):
            first, dot, rest = attributes[1:].partition(".")
            yield from self.of(sibling, first, dot + rest)
        elif alias.name != "*" or hasattr(sys.modules.get(module), name):
            yield module + attributes


def _text(statement: Statement) -> str:
    node = statement.node
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return "\n".join(statement.cell.text.split("\n")[first - 1 : node.end_lineno])


def _uses(statement: Statement) -> set[tuple[str, str]]:
    """The text gives the dotted names, and the compiled code tells them from locals and words in strings."""
    names = set(_names(compiled(statement)))
    found = set(_DOTTED.findall(_text(statement)))
    return {(name, rest) for name, rest in found if name in names and names.issuperset(rest.split(".")[1:])}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _builds_on(statement: Statement, name: str) -> bool:
    if isinstance(statement.node, ast.ClassDef):
        return any(isinstance(base, ast.Name) and base.id == name for base in statement.node.bases)
    return statement.kind == "assignment"
