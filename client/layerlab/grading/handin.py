"""One student's share of a class, as the LMS describes it."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from layerlab.grading.archives import Entry
from layerlab.grading.collecting import Work, collect
from layerlab.lms import canvas
from layerlab.lms.people import Person
from layerlab.v1.report_pb2 import Text


@dataclass(slots=True)
class Handin:
    """What one student handed in, not yet read."""

    student: Person
    entries: list[Entry] = field(default_factory=list)
    late: timedelta | bool = False
    time: datetime | None = None  # by the LMS's own clock, without a zone
    remarks: tuple[Text, ...] = ()
    from_canvas: bool = False

    def identify(self, listed: Person) -> None:
        """Takes the name, address and further ids that a roster or a sheet has for this student."""
        known = self.student
        ids = (*known.other_ids, listed.id, *listed.other_ids)
        self.student = Person(known.id, listed.name or known.name, listed.email or known.email, ids)

    def work(self) -> Work:
        work = collect(self.entries)
        if self.from_canvas:
            _restore_imported_names(work)
        return work


def _restore_imported_names(work: Work) -> None:
    """A notebook that imports `layers` must find the module that Canvas renamed to `layers-1.py`."""
    for file in reversed(work.files):
        name = canvas.name_before_renaming(file.path)
        if name == file.path or not name.endswith(".py"):
            continue
        importing = re.compile(rb"\b(import|from) +\.?%b\b" % re.escape(name.removesuffix(".py").encode()))
        later = work.files[work.files.index(file) + 1 :]
        if all(other.path != name for other in later) and any(importing.search(other.content) for other in work.files):
            taken = {other.path for other in work.files}
            for earlier in (other for other in work.files if other.path == name):
                while earlier.path in taken:
                    earlier.path = f"old/{earlier.path}"
            file.path = name
