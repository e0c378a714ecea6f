"""Where a learner's files are: in memory, as a submission is, or on their own disk."""

import posixpath
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Protocol

from layerlab.harness.scope import LoadError
from layerlab.harness.source import documents
from layerlab.harness.wording import error, say


class Store(Protocol):
    """Paths are relative, with `/` between folders."""

    def read(self, path: str) -> bytes: ...
    def has_file(self, path: str) -> bool: ...
    def has_folder(self, path: str) -> bool: ...
    def folders(self) -> Collection[str]:
        """Where else a module may be, when it is neither beside its importer nor installed."""


class Memory:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._folders = {"/".join(path.split("/")[:depth]) for path in files for depth in range(path.count("/") + 1)}

    def read(self, path: str) -> bytes:
        return self._files[path]

    def has_file(self, path: str) -> bool:
        return path in self._files

    def has_folder(self, path: str) -> bool:
        return path == "." or path in self._folders

    def folders(self) -> Collection[str]:
        return sorted(self._folders)


class Disk:
    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, path: str) -> bytes:
        try:
            with (self._root / path).open("rb") as file:
                size = file.seek(0, 2)
                file.seek(0)
                return file.read(min(size, documents.MAX_FILE_BYTES + 1))
        except OSError as failure:
            raise LoadError(error(say("{file} cannot be read: {cause}.", file=path, cause=failure.strerror))) from None

    def has_file(self, path: str) -> bool:
        return posixpath.isfile(self._root / path)

    def has_folder(self, path: str) -> bool:
        return posixpath.isdir(self._root / path)

    def folders(self) -> Collection[str]:
        return ["", "..", "../.."]
