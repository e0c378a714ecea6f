"""Answers a learner's `import` statements: with their own files, read the same way, or with installed packages."""

import builtins
import posixpath
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from types import ModuleType

from layerlab.harness.scope import LoadError
from layerlab.harness.source import documents
from layerlab.harness.source.documents import Document
from layerlab.harness.source.namespace import Namespace
from layerlab.harness.source.outline import Outline
from layerlab.harness.source.stores import Store
from layerlab.harness.wording import error, say
from layerlab.v1.report_pb2 import Text

GRADING_IMPORTS = frozenset({"numpy", "scipy"})  # beside the standard library and the learner's own files

_NEVER_SHADOWED = GRADING_IMPORTS | {"math"}


class MissingPackage(LoadError, ModuleNotFoundError):
    """An `ImportError` too, for code that has a fallback."""

    def __init__(self, package: str, sentence: Text) -> None:
        super().__init__(error(sentence))
        self.name, self.msg = package, f"No module named {package!r}"


class Importer:
    def __init__(self, store: Store, allowed: Collection[str] | None) -> None:
        self._store, self._allowed = store, allowed
        self._namespaces: dict[str, Namespace] = {}
        self.written: dict[str, Document] = {}

    def namespace(self, path: str) -> Namespace:
        """Reads a file, or a folder with no `__init__.py`, once. Raises `LoadError`."""
        if path not in self._namespaces:
            document = self.written.get(path)
            if document is None:
                document = Document() if self._store.has_folder(path) else documents.read(path, self._store.read(path))
            self.written |= document.written
            namespace = self._namespaces[path] = Namespace(path, Outline(document), partial(self._import, path))
            namespace.submodule = partial(self._submodule, path)
        return self._namespaces[path]

    def locate(self, importer: str, name: str, level: int = 0) -> str | None:
        """The learner's own file or folder that the import means, if there is one."""
        here, parts = posixpath.dirname(importer), name.split(".") if name else []
        if level:
            # Files are often handed in without the folders that they were in.
            places = [_join(here, *[".."] * (level - 1), *parts), _join(here, *parts[-1:])]
            return next(filter(None, map(self._module_at, places)), None)
        if parts[0] in _NEVER_SHADOWED:
            return None
        beside = self._module_at(_join(here, *parts))
        if beside and beside != importer and not self._store.has_folder(beside):
            return beside
        if self._is_importable(parts[0]) and (self._allowed is not None or _is_installed(parts[0])):
            return None
        return next((path for path in self._elsewhere(importer, parts) if path and path != importer), None)

    def _elsewhere(self, importer: str, parts: list[str]) -> Iterator[str | None]:
        here = posixpath.dirname(importer)
        added = [_join(here, folder) for folder in self.namespace(importer).outline.search_path]
        for folder in (here, *added, *self._store.folders()):
            yield self._module_at(_join(folder, *parts))
        if len(parts) > 1:  # the package's own folder was left out
            yield self._module_at(_join(here, *parts[1:]))

    def _module_at(self, stem: str) -> str | None:
        for path in (_join(stem, "__init__.py"), f"{stem}.py", f"{stem}.ipynb"):
            if path in self.written or self._store.has_file(path):
                return path
        return stem or "." if self._store.has_folder(stem) else None

    def _submodule(self, package: str, name: str) -> ModuleType | None:
        folder = posixpath.dirname(package) if package.endswith("__init__.py") else package
        path = self._module_at(_join(folder, name))
        return self.namespace(path).module if path else None

    def _is_importable(self, package: str) -> bool:
        if package in sys.stdlib_module_names:
            return True
        if self._allowed is not None:
            return package in self._allowed
        return package in sys.modules or find_spec(package) is not None

    def _import(
        self,
        importer: str,
        name: str,
        globals: object = None,
        locals: object = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> ModuleType:
        if fromlist == []:  # An extension module is importing for itself, through the frame that called it.
            return builtins.__import__(name)
        package = name.partition(".")[0]
        if path := self.locate(importer, name, level):
            if fromlist or name == package:
                return self.namespace(path).module
            return self.namespace(self.locate(importer, package) or posixpath.dirname(path) or ".").module
        if not level and self._is_importable(package):
            return builtins.__import__(name, fromlist=fromlist or ())
        if level or self._allowed is None:
            sentence = say("The layer needs {name}, which is neither installed nor among your files.", name=name)
        else:
            sentence = say(
                "The layer needs {name}, which is not among your files. "
                "Graded code can import only its own files, the standard library and: {allowed}.",
                name=name,
                allowed=", ".join(sorted(self._allowed)),
            )
        raise MissingPackage(package, sentence)


def _is_installed(package: str) -> bool:
    """Python also finds what lies in the current folder, which is the learner's own and must not be run."""
    if package in sys.stdlib_module_names:
        return True
    try:
        spec = find_spec(package)
    except ValueError:  # it was made in memory
        return True
    return spec is not None and "-packages" in f"{spec.origin}{spec.submodule_search_locations}"


def _join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
