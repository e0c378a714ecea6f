"""One student's code, picked out from whatever they handed in."""

import itertools
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from layerlab.course.work import damage
from layerlab.grading import archives
from layerlab.grading.archives import Entry, Limits, Refused
from layerlab.harness.source import without_outputs
from layerlab.harness.wording import say
from layerlab.lms.text import one_line, some
from layerlab.v1.assignment_pb2 import SourceFile
from layerlab.v1.report_pb2 import Text

UNPACKED = Limits(files=50_000, size=1 << 30)  # for all of a student's archives together
MAX_NESTING = 4
MAX_FILE_BYTES = 256 << 20  # a notebook with its outputs
SENT = Limits(files=200, size=8 << 20)  # what the Course service takes

_NOTEBOOK = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat|nbformat_minor|metadata)"\s*:')
_DEFINITION = re.compile(rb"^(def +\w+ *\(|class +\w+ *[(:])", re.MULTILINE)
_CLOSED_ARCHIVES = (".rar", ".7z")


@dataclass
class Work:
    files: list[SourceFile] = field(default_factory=list)
    problems: list[Text] = field(default_factory=list)  # each tells of something left out that may hold code


def collect(entries: Iterable[Entry]) -> Work:
    """Scripts, and notebooks without their outputs, in the order of `entries`."""
    work = Work()
    code: dict[str, bytes] = {}
    others: list[str] = []
    copies = itertools.count(1)
    with ExitStack() as closing:
        unpacked = _Unpacker(closing, work.problems).files(entries)
        # Of two files that define a layer the later is graded, and that must not be `notes.txt` or `hw1.py~`.
        for entry in sorted(unpacked, key=lambda entry: entry.path.lower().endswith((".py", ".ipynb"))):
            try:
                found = _code(entry)
            except Refused as refusal:
                work.problems.append(refusal.why)
                continue
            except archives.DAMAGE as failure:
                work.problems.append(archives.unreadable(entry, failure))
                continue
            if found is None:
                others.append(entry.path)
                continue
            path, content = found
            if path in code:  # as from two archives: the later one keeps the name
                code[f"old-{next(copies)}/{path}"] = code.pop(path)
            code[path] = content
            if len(code) > 2 * SENT.files or len(content) > SENT.size // SENT.files:
                _trim(code, work.problems)
    _trim(code, work.problems)
    if others and not code and not work.problems:
        work.problems.append(say("There is no script or notebook, only {files}.", files=some(others, 5)))
    shared = posixpath.commonpath([posixpath.dirname(path) for path in code]) if code else ""
    if f"{shared}/__init__.py" in code:  # the files may import their package by its name
        shared = posixpath.dirname(shared)
    work.files = [SourceFile(path=path[len(shared) :].lstrip("/"), content=content) for path, content in code.items()]
    del work.problems[10:]
    return work


def may_hold_code(entry: Entry) -> bool:
    try:
        return archives.is_archive(entry.path) or _suffix(entry) is not None
    except (Refused, *archives.DAMAGE):
        return True


class _Unpacker:
    def __init__(self, closing: ExitStack, problems: list[Text]) -> None:
        self._closing = closing
        self._problems = problems
        self._files, self._size = 0, 0

    def files(self, entries: Iterable[Entry], depth: int = 0) -> Iterator[Entry]:
        """Each archive gives way to its contents, as if it had been unpacked where it lies."""
        for entry in entries:
            if archives.is_archive(entry.path):
                try:
                    yield from self.files(self._inside(entry, depth), depth + 1)
                except Refused as refusal:
                    self._problems.append(refusal.why)
            elif not entry.path.endswith("/"):
                yield entry.at(entry.path[-500:])

    def _inside(self, archive: Entry, depth: int) -> list[Entry]:
        if depth >= MAX_NESTING:
            raise Refused(
                say("{file} was refused: archives may nest {depth} deep at most.", file=archive.path, depth=MAX_NESTING)
            )
        if max(self._size, archive.size) > UNPACKED.size or self._files > UNPACKED.files:
            raise Refused(archives.too_large(archive, UNPACKED))
        entries = archives.in_archive(archive, UNPACKED, self._closing)
        self._files += len(entries)
        self._size += sum(entry.size for entry in entries)
        return [entry.at(posixpath.join(posixpath.dirname(archive.path), entry.path)) for entry in entries]


def _suffix(entry: Entry) -> str | None:
    """What kind of code a file may be. Browsers and editors save code as `hw1.ipynb.json` or `hw1.txt`."""
    suffix = posixpath.splitext(entry.path)[1].lower()
    if suffix in (".py", ".ipynb"):
        return suffix
    if suffix in _CLOSED_ARCHIVES:
        raise Refused(say("{file} was not opened: only zip and tar archives are.", file=entry.path))
    if suffix in ("", ".txt", ".json", ".pyw", ".python") or re.search(r"\.(py|ipynb)\b[^/]*$(?<!pdf)", entry.path):
        start = entry.read(32 << 10)
        if _NOTEBOOK.match(start) and b'"cell' in start:
            return ".ipynb"
        if _DEFINITION.search(start) and b"\0" not in start:
            return ".py"
    return None


def _code(entry: Entry) -> tuple[str, bytes] | None:
    suffix = _suffix(entry)
    if suffix is None:
        return None
    if entry.size > MAX_FILE_BYTES:
        raise Refused(
            say("{file} was refused: a file may have {size} MB at most.", file=entry.path, size=MAX_FILE_BYTES >> 20)
        )
    content = entry.read()
    if _NOTEBOOK.match(content):
        suffix = ".ipynb"
    elif not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and _DEFINITION.search(content, 0, 32 << 10):
        suffix = ".py"
    parts = one_line(re.sub(r"(?i)(\.(py|ipynb|txt|json))+$", "", entry.path)) + suffix
    path = "/".join(part for part in parts.split("/") if part.strip(". "))
    content = without_outputs(content) if suffix == ".ipynb" else content
    if why := damage(path, content):
        raise Refused(why)
    return path, content


def _trim(code: dict[str, bytes], problems: list[Text]) -> None:
    """Data saved as a script goes first, then the depths of a copied library."""
    size = sum(map(len, code.values()))
    while size > SENT.size or len(code) > SENT.files:
        path = max(code, key=lambda path: len(code[path]) if size > SENT.size else path.count("/"))
        size -= len(code.pop(path))
        problems.append(
            say(
                "{file} was left out: a submission may have {files} files of code and {size} MB without outputs.",
                file=path,
                files=SENT.files,
                size=SENT.size >> 20,
            )
        )
