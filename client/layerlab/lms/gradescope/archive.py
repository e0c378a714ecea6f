"""The autograder's zip: two scripts, the assignment and layerlab's own wheel."""

import tempfile
import zipfile
from pathlib import Path

from google.protobuf.json_format import MessageToJson

import layerlab
from layerlab.errors import Error
from layerlab.lms.gradescope.wheel import own_wheel
from layerlab.v1.gradebook_pb2 import Assignment

_EXECUTABLE, _UNIX = 0o100755 << 16, 3


def write_autograder(assignment: Assignment, out: Path) -> float:
    """Returns the points that it grades. Manual exercises are left to Gradescope's own rubric."""
    # A fault in the assignment must show now, and not at a student's first submission.
    with tempfile.TemporaryDirectory() as scratch, layerlab.connect(data_dir=scratch) as lab:
        assignment = lab.course.publish(assignment).assignment
    automatic = [task for task in assignment.tasks if not task.manual]
    if not automatic:
        raise Error(f"A person marks all of {assignment.id}, so it needs no autograder.", reason="BAD_ASSIGNMENT")
    del assignment.tasks[:]
    assignment.tasks.extend(automatic)

    wheel = own_wheel()
    try:
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in ("setup.sh", "run_autograder"):
                script = zipfile.ZipInfo(name)
                script.external_attr, script.create_system = _EXECUTABLE, _UNIX
                # Read as text, since a checkout on Windows may have given it CRLF.
                archive.writestr(script, Path(__file__).with_name(name).read_text(encoding="utf-8"))
            archive.writestr("assignment.json", MessageToJson(assignment))
            archive.writestr(*wheel)
    except OSError as fault:
        raise Error(f"Cannot write {out}: {fault.strerror}.", reason="CANNOT_WRITE") from None
    return sum(task.points for task in automatic)
