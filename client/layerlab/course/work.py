"""The files that a student hands in. Practice reads the very same, so that it agrees with the marks."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from layerlab.errors import Error
from layerlab.harness.scope import LoadError
from layerlab.harness.source import Files, without_outputs
from layerlab.harness.source.documents import MAX_FILE_BYTES, read
from layerlab.harness.wording import printable
from layerlab.v1.assignment_pb2 import SourceFile
from layerlab.v1.report_pb2 import Text


def read_work(paths: Sequence[object]) -> list[SourceFile]:
    """Scripts and notebooks, named or found in a folder, with the student's own files that they import."""
    given = [_existing(path) for path in paths]
    if not given:
        raise Error("Name the scripts, notebooks or folder that hold your work.", reason="NO_FILES")
    root = given[0] if given[0].is_dir() else given[0].parent
    named = (Path(os.path.abspath(root / name)) for name in Files.from_path(*given).paths)  # noqa: PTH100 (keeps links)
    found = [path for path in dict.fromkeys(named) if path.is_file()]
    if not found:
        raise Error(f"There is no .py or .ipynb file in {root}.", reason="NO_FILES")
    top = Path(os.path.commonpath([root, *(path.parent for path in found)]))
    return [SourceFile(path=printable(path.relative_to(top).as_posix()), content=_content(path)) for path in found]


def damage(path: str, content: bytes) -> Text | None:
    """Why the grader will not be able to read this file. An empty one has nothing to lose."""
    try:
        if content.strip():
            read(path, content)
    except LoadError as failure:
        return failure.finding.sentences[0]
    return None


def write_work(files: Mapping[str, bytes], folder: Path) -> None:
    """Into a new folder. The student chose the paths, so each part is made a plain name on every system."""
    try:
        folder.mkdir(parents=True)
        for name, content in files.items():
            parts = [re.sub(r"[^\w .()+-]|^[. ]", "_", part) or "_" for part in name.split("/")]
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
    except OSError as fault:
        raise Error(f"Cannot make {fault.filename}: {fault.strerror}.", reason="CANNOT_WRITE") from None


def _existing(name: object) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise Error(f"Work is handed in as files: give the path of your notebook, not {name!r:.80}.", reason="NO_FILES")
    path = Path(name).expanduser().resolve()
    if not path.exists():
        raise Error(f"There is no file {os.fspath(name)!r}; the current folder is {Path.cwd()}.", reason="NO_FILES")
    if path.is_file() and path.suffix.lower() not in (".py", ".ipynb"):
        raise Error(f"{path.name} is not a .py or .ipynb file; only code is handed in here.", reason="NO_FILES")
    return path


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Error(f"{path.name} is over the limit of {MAX_FILE_BYTES >> 20} MiB.", reason="TOO_LARGE")
        content = path.read_bytes()
    except OSError as fault:
        raise Error(f"Cannot read {path}: {fault.strerror}.", reason="NO_FILES") from None
    # A person may have to mark what a notebook's text cells say, and has no other copy.
    return without_outputs(content, with_text=True) if path.suffix.lower() == ".ipynb" else content
