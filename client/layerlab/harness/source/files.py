"""A set of scripts and notebooks, as a `Scope`."""

import ast
import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

from layerlab.harness.scope import Definition, LoadError
from layerlab.harness.source.definitions import definitions, problems, unwritten
from layerlab.harness.source.imports import Importer
from layerlab.harness.source.libraries import Libraries
from layerlab.harness.source.namespace import Namespace
from layerlab.harness.source.stores import Disk, Memory, Store
from layerlab.harness.wording import error, printable, say
from layerlab.v1.report_pb2 import Finding

MAX_FILES = 500

_CODE = (".py", ".ipynb")
_CLUTTER = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/|__pycache__/|site-packages/|venv/)")
_SPARE = re.compile(r"(?<![a-z])(?:copy|old|bak|backup|checkpoint|draft|starter|template|tests?)(?![a-z])|副本|备份|旧")


class Files:
    """`allowed_imports` limits the installed packages that the code may use; the standard library is always allowed.

    Where several files define a name, one that is named like a copy, a draft or a test comes last, and one that
    leaves more of the shared names unwritten comes after one that leaves fewer. Then the file nearest the top folder
    is preferred, and then the one that comes later in `files`.
    """

    def __init__(self, files: Mapping[str, bytes], *, allowed_imports: Collection[str] | None = None) -> None:
        files = {posixpath.normpath(path.replace("\\", "/")): content for path, content in files.items()}
        self._read(Memory(files), _preferred(files), allowed_imports)
        self._put_templates_last()

    @classmethod
    def from_path(cls, *paths: str | os.PathLike[str], allowed_imports: Collection[str] | None = None) -> Self:
        """Files or folders, preferred in the order given, and after them the files that they import."""
        given = [Path(path).absolute() for path in paths]
        root = given[0] if given[0].is_dir() else given[0].parent
        names = []
        for path in given:
            name = Path(os.path.relpath(path, root)).as_posix()
            inside = _preferred(sorted(_walk(path))) if path.is_dir() else [""]
            names += [posixpath.normpath(posixpath.join(name, file)) for file in inside]
        files = cls.__new__(cls)
        files._read(Disk(root), names, allowed_imports)
        if len(names) > 1:  # a file that is asked for by itself comes before those that it imports
            files._put_templates_last()
        return files

    def _read(self, store: Store, paths: list[str], allowed: Collection[str] | None) -> None:
        self._importer = Importer(store, allowed)
        self._libraries = Libraries(self._importer)
        self._namespaces: dict[str, Namespace] = {}
        self.definitions: list[Definition] = []
        self.problems: list[tuple[Finding, frozenset[str]]] = []
        self.paths = queue = list(dict.fromkeys(paths))  # grows as imports are found
        for path in queue:
            if len(queue) > MAX_FILES:
                sentence = say("There are more than {limit} files of code. Give only your own.", limit=MAX_FILES)
                self.problems.append((error(sentence), frozenset()))
                break
            try:
                namespace = self._namespaces[printable(path)] = self._importer.namespace(path)
            except LoadError as failure:
                self.problems.append((failure.finding, frozenset()))
                continue
            self.definitions += definitions(printable(path), namespace.outline)
            self.problems += problems(namespace.outline)
            found = [
                *namespace.outline.document.written,
                *(self._siblings(namespace) if isinstance(store, Disk) else ()),
            ]
            queue += [other for other in dict.fromkeys(found) if other not in queue]

    def _put_templates_last(self) -> None:
        if len(self._namespaces) > 1:
            copies, gaps = Counter(definition.name for definition in self.definitions), Counter[str]()
            for definition in self.definitions:
                if copies[definition.name] > 1:
                    gaps[definition.file] += unwritten(definition.name, self._namespaces[definition.file].outline)
            spare = {file for file in self._namespaces if _SPARE.search(file.lower())}
            self.definitions.sort(key=lambda definition: (definition.file in spare, gaps[definition.file]))

    def _siblings(self, namespace: Namespace) -> Iterator[str]:
        for statement in namespace.outline.imports:
            match statement.node:
                case ast.Import([alias]):
                    modules, level = [alias.name], 0
                case ast.ImportFrom(module, [alias], level):
                    modules = [module or "", f"{module}.{alias.name}" if module else alias.name]
            yield from filter(None, (self._importer.locate(namespace.path, name, level) for name in modules))

    def load(self, definition: Definition) -> object:
        try:
            return self._namespaces[definition.file].value(definition.name, own=True)
        except (KeyError, RecursionError):
            raise LoadError(error(say("{name} could not be loaded from its file.", name=definition.name))) from None

    def libraries(self, definition: Definition) -> frozenset[str]:
        return self._libraries.of(self._namespaces[definition.file].path, definition.name)


def _preferred(paths: Iterable[str]) -> list[str]:
    code = [path for path in paths if path.lower().endswith(_CODE) and not _CLUTTER.search(path)]
    code.reverse()
    return sorted(code, key=lambda path: (bool(_SPARE.search(path.lower())), path.count("/")))


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _CLUTTER.search(f"{name}/")]
        yield from ((Path(folder) / name).relative_to(root).as_posix() for name in names)
