"""A folder or a download, divided among its students."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from layerlab.errors import Error
from layerlab.feedback import translate
from layerlab.grading import archives
from layerlab.grading.archives import Entry, Limits, Refused
from layerlab.grading.collecting import MAX_NESTING, may_hold_code
from layerlab.grading.handin import Handin
from layerlab.harness.wording import say
from layerlab.lms import blackboard
from layerlab.lms.people import Directory, Person
from layerlab.lms.sheet import Sheet
from layerlab.lms.systems import LAYOUTS
from layerlab.lms.text import some
from layerlab.lms.upload import Upload

CLASS = Limits(files=1_000_000, size=200 << 30)


@dataclass
class Intake:
    handins: list[Handin]
    ignored: list[str]  # files that are no student's

    def drain(self) -> Iterator[Handin]:
        """Lets go of each in turn, which makes room for its grade."""
        self.handins.reverse()
        while self.handins:
            yield self.handins.pop()

    def add_roster(self, roster: Sequence[Person]) -> list[Person]:
        """Gives names to those who handed something in, and a place to those who did not. Returns the strangers."""
        directory, strangers = Directory(roster), []
        places = [directory.find(handin.student) for handin in self.handins]
        if all(place is None for place in places):  # the LMS's numbers are not the registrar's, which leaves the names
            places = [directory.find(Person(handin.student.name)) for handin in self.handins]
        for handin, place in zip(self.handins, places, strict=True):
            if place is None:
                strangers.append(handin.student)
            else:
                handin.identify(roster[place])
        found, taken = set(places), {handin.student.id for handin in self.handins}
        self.handins += [Handin(p) for place, p in enumerate(roster) if place not in found and p.id not in taken]
        return strangers

    def add_sheet(self, sheet: Sheet) -> None:
        """A sheet spells names properly, and Moodle's says who was late."""
        for handin in self.handins:
            if lines := sheet.lines_of(handin.student):
                handin.late = handin.late or lines[0].late
                if not sheet.is_group(handin.student):
                    handin.identify(lines[0].person)


def read_class(
    path: Path, closing: ExitStack, *, layout: str | None = None, prefix: str = "", skip: Iterable[Path] = ()
) -> Intake:
    """Reads names alone. The work can be read until `closing` is closed."""
    try:
        entries = _entries(path, closing, {str(skipped.resolve()) for skipped in skip})
    except Refused as refusal:
        raise Error(translate(refusal.why), reason="ARCHIVE_REFUSED") from refusal
    except OSError as failure:
        raise Error(f"Cannot read {path}: {failure.strerror}.", reason="UNREADABLE_CLASS") from failure
    layout = layout or _layout(entries)
    uploads: dict[str, list[tuple[Upload, Entry]]] = defaultdict(list)
    ignored = []
    for entry in entries:
        upload = LAYOUTS[layout](entry.path)
        if upload and (layout != "plain" or _may_be_work(entry)):
            student = Person(upload.student.removeprefix(prefix)).id or Person(upload.student).id or "unnamed"
            uploads[student].append((upload, entry))
        elif not entry.path.endswith("/"):
            ignored.append(entry.path)
    if not uploads:
        raise Error(
            f"{path} holds no student's work. It should have a script, notebook, folder or zip for each student, "
            "or be a download from Canvas, Moodle or Blackboard.",
            reason="EMPTY_CLASS",
        )
    title = blackboard.title(list(uploads)) if layout == "blackboard" else ""
    handins = [_handin(student.removeprefix(title), uploads.pop(student), layout) for student in sorted(uploads)]
    if twice := [student for student, count in Counter(handin.student.id for handin in handins).items() if count > 1]:
        raise Error(f"{path} has work for several assignments from {some(twice)}. Grade one.", reason="MIXED_CLASS")
    return Intake(handins, ignored)


def _entries(path: Path, closing: ExitStack, skip: set[str]) -> list[Entry]:
    """The class's files, from within whatever archives and folders wrap the whole class."""
    packed = not path.is_dir()
    if packed and not archives.is_archive(path.name):
        return [archives.file_at(path)]
    if packed:
        entries = archives.in_archive(archives.file_at(path), CLASS, closing)
    else:
        entries = list(archives.in_folder(path, skip, follow_links=True))
    for _ in range(MAX_NESTING):
        tops: set[str] = set()
        for entry in entries:
            if len(tops) < 2 and _may_be_work(entry):
                tops.add(entry.path.partition("/")[0])
        if len(tops) != 1 or _layout(entries) != "plain":
            break
        inner = [entry.at(rest) for entry in entries if (rest := entry.path.partition("/")[2])]
        beside = [entry for entry in entries if entry.path.partition("/")[0] not in tops]
        archive = next((entry for entry in entries if entry.path in tops and archives.is_archive(entry.path)), None)
        try:
            inner = archives.in_archive(archive, CLASS, closing) if archive else inner
        except Refused:
            break
        # Zipping a folder wraps it. Otherwise a lone folder is a class of one, unless an LMS named its files.
        wrapped = packed and (tops == {path.stem} or len({entry.path.partition("/")[0] for entry in inner}) > 1)
        if not inner or not (wrapped or _layout(inner) != "plain"):
            break
        entries, packed = inner + beside, bool(archive) or len(inner) == 1
    return entries


def _may_be_work(entry: Entry) -> bool:
    return "/" in entry.path or may_hold_code(entry)


def _layout(entries: list[Entry]) -> str:
    """The LMS that named most of the files, leaving aside a sheet or an assignment file that lies among them."""
    paths = [entry.path for entry in entries if not re.fullmatch(r".*/|[^/]*\.(csv|xlsx|toml|md)", entry.path)]
    sample = paths[:: len(paths) // 200 + 1]
    for layout, upload in LAYOUTS.items():
        if 2 * sum(upload(path) is not None for path in sample) > len(sample):
            return layout
    return "plain"


def _handin(student: str, uploads: list[tuple[Upload, Entry]], layout: str) -> Handin:
    if layout == "blackboard":
        return _last_attempt(student, uploads)
    uploads.sort(key=lambda pair: pair[0].order)
    return Handin(
        Person(student, uploads[0][0].name),
        [entry.at(upload.path) for upload, entry in uploads if upload.path],
        late=any(upload.late for upload, _ in uploads),
        from_canvas=layout == "canvas",
    )


def _last_attempt(who: str, uploads: list[tuple[Upload, Entry]]) -> Handin:
    """Blackboard keeps every attempt. The last one with code counts: a later one may be just the write-up."""
    times = {upload.attempt for upload, _ in uploads if upload.attempt}
    with_code = {upload.attempt for upload, entry in uploads if upload.attempt and upload.path and may_hold_code(entry)}
    time = max(with_code or times)
    attempt = [(upload, entry) for upload, entry in uploads if upload.attempt == time]
    try:
        receipt = "".join(entry.read(1 << 20).decode("utf-8-sig", "replace") for up, entry in attempt if up.receipt)
    except archives.DAMAGE:
        receipt = ""
    names = blackboard.original_names(receipt)
    handin = Handin(blackboard.student(receipt) or Person(who), time=time)
    handin.entries = [entry.at(names.get(entry.path, upload.path)) for upload, entry in attempt if not upload.receipt]
    if len(times) > 1:
        handin.remarks = (say("Of {count} attempts, the one of {time} was graded.", count=len(times), time=time),)
    return handin
