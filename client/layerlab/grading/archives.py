"""Folders and archives as lists of files. Nothing is ever unpacked to a path that an archive chose."""

import gzip
import os
import re
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from layerlab.harness.wording import say
from layerlab.v1.report_pb2 import Text

# What reading a damaged, encrypted or unsupported archive raises.
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error)

_CLUTTER = re.compile(r"(^|/)(\.[^/]|(__MACOSX|__pycache__|site-packages|node_modules|venv)(/|$))")
_UTF8_NAMES = 0x800


class Entry(NamedTuple):
    """A file, or with a path that ends in `/`, a folder."""

    path: str
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, most: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(self.size if most is None else most)

    def at(self, path: str) -> "Entry":
        return Entry(path, self.size, self.open)


class Limits(NamedTuple):
    files: int
    size: int


class Refused(Exception):
    def __init__(self, why: Text) -> None:
        self.why = why


def is_archive(path: str) -> bool:
    return path.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz"))


def in_folder(folder: Path, skip: Collection[str] = (), follow_links: bool = False) -> Iterator[Entry]:
    """A student's link could lead to someone else's work, so links are followed only at the top, on request."""

    def walk(location: str, prefix: str) -> Iterator[Entry]:
        follow = follow_links and not prefix
        try:
            with os.scandir(location) as listing:
                children = sorted(listing, key=lambda child: _in_order(child.name))
        except PermissionError:
            if not prefix:
                raise
            yield Entry(f"{prefix}*.py", 0, partial(_open, location))  # opening it gives the cause
            return
        if prefix and any(child.name == "pyvenv.cfg" for child in children):
            return
        for child, name in zip(children, _decoded([os.fsencode(child.name) for child in children]), strict=True):
            if _CLUTTER.search(name) or child.path in skip:
                continue
            if child.is_dir(follow_symlinks=follow):
                yield Entry(f"{prefix}{name}/", 0, partial(_open, child.path))
                yield from walk(child.path, f"{prefix}{name}/")
            elif child.is_file(follow_symlinks=follow):
                yield Entry(prefix + name, child.stat().st_size, partial(_open, child.path))

    return walk(str(folder.resolve()), "")


def file_at(path: Path) -> Entry:
    return Entry(_decoded([os.fsencode(path.name)])[0], path.stat().st_size, partial(_open, str(path)))


def in_archive(archive: Entry, limits: Limits, closing: ExitStack) -> list[Entry]:
    """The entries can be read until `closing` is closed. Raises Refused."""
    try:
        file = closing.enter_context(archive.open())
        if archive.path.lower().endswith("gz"):
            file = cast("IO[bytes]", gzip.GzipFile(fileobj=file))
        if isinstance(file, gzip.GzipFile | zipfile.ZipExtFile):  # each seek in these would unpack them afresh
            copy = closing.enter_context(tempfile.SpooledTemporaryFile(8 << 20))  # noqa: SIM115
            while chunk := file.read(1 << 20):
                copy.write(chunk)
                if copy.tell() > limits.size:
                    raise Refused(too_large(archive, limits))
            copy.seek(0)
            file = copy
        members = _in_zip if archive.path.lower().endswith(".zip") else _in_tar
        entries, size = [], 0
        for count, entry in enumerate(members(file, closing), 1):
            size += entry.size
            if count > limits.files or size > limits.size:
                raise Refused(too_large(archive, limits))
            path = entry.path.replace("\\", "/")
            if re.search(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)", path):
                raise Refused(
                    say("{file} was refused: {path} leads out of its folder.", file=archive.path, path=entry.path)
                )
            path = re.sub(r"(?<![^/])\.?/", "", path)
            if path and not _CLUTTER.search(path):
                entries.append(entry.at(path))
    except DAMAGE as failure:
        raise Refused(unreadable(archive, failure)) from failure
    return sorted(entries, key=lambda entry: _in_order(entry.path))


def too_large(archive: Entry, limits: Limits) -> Text:
    return say(
        "{file} was refused: it unpacks past the limit of {files} files and {size} GB.",
        file=archive.path,
        files=f"{limits.files:,}",
        size=limits.size >> 30,
    )


def unreadable(entry: Entry, failure: Exception) -> Text:
    cause = getattr(failure, "strerror", None) or str(failure).partition("\n")[0] or "it ends too soon"
    return say("{file} could not be read: {cause}.", file=entry.path, cause=cause.rstrip(".:"))


def _in_order(path: str) -> tuple[str, str]:
    """`hw1.py`, `hw1-2.py`, `hw1-10.py`: of two files that define a layer, the later is graded."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.lower().replace(".", "\0")), path


def _open(path: str) -> IO[bytes]:
    return open(path, "rb")  # noqa: PTH123 (a Path for each file of a large class is a megabyte wasted)


def _in_zip(file: IO[bytes], closing: ExitStack) -> Iterator[Entry]:
    archive = closing.enter_context(zipfile.ZipFile(file))

    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        if member.flag_bits & 1:
            raise ValueError("it needs a password")
        # zipfile puts no bound on what the other methods unpack in one step.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is not packed with Deflate, the usual method for a zip")
        return archive.open(member)

    # Unless a zip says that its names are UTF-8, zipfile reads them as cp437, which keeps their bytes.
    members = archive.infolist()
    unmarked = [member for member in members if not member.flag_bits & _UTF8_NAMES and not member.filename.isascii()]
    names = dict(zip(unmarked, _decoded([member.orig_filename.encode("cp437") for member in unmarked]), strict=True))
    for member in members:
        name = names.get(member) or unicodedata.normalize("NFC", member.filename)
        yield Entry(name, member.file_size, partial(opened, member))


def _in_tar(file: IO[bytes], closing: ExitStack) -> Iterator[Entry]:
    archive = closing.enter_context(tarfile.TarFile(fileobj=file, encoding="utf-8", errors="replace"))
    for member in archive:
        opened = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, member))
        yield Entry(unicodedata.normalize("NFC", member.name) + ("" if member.isfile() else "/"), member.size, opened)


def _decoded(names: Sequence[bytes]) -> list[str]:
    """Names with no stated encoding: macOS and Linux write UTF-8, and Windows its local code page."""
    text = b"\0".join(names).decode(errors="replace")
    if "\ufffd" in text:
        from charset_normalizer import from_bytes

        lines = b"\n".join(name.replace(b"\n", b" ") for name in names)
        text = str(from_bytes(lines, cp_isolation=["gb18030", "cp850"], threshold=9).best()).replace("\n", "\0")
    return unicodedata.normalize("NFC", text).split("\0") if names else []
