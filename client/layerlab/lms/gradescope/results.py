"""Runs inside Gradescope: grades one submission in the sandbox, and writes results.json.

A failure of ours writes nothing. Gradescope then reports an autograder error, which costs no attempt.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

from google.protobuf.json_format import Parse

import layerlab
from layerlab.feedback import marks_text, translate
from layerlab.grading.archives import in_folder
from layerlab.grading.handin import Handin
from layerlab.grading.sending import graded, prepared
from layerlab.harness.wording import say
from layerlab.lms.people import Person
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import MARK_STATUS_NEEDS_REVIEW, Mark
from layerlab.v1.report_pb2 import Report, Text

Json = dict[str, Any]


def run(root: Path) -> None:
    started = time.monotonic()
    assignment = Parse((root / "source" / "assignment.json").read_bytes(), pb.Assignment())
    metadata = json.loads((root / "submission_metadata.json").read_bytes())
    earlier = [one for one in metadata.get("previous_submissions") or [] if not one.get("autograder_error")]
    earlier.sort(key=lambda one: datetime.fromisoformat(one["submission_time"]))
    latest: Json = earlier[-1] if earlier else {}
    scores = [float(one.get("score") or 0) for one in earlier]
    standing = scores[-1] if scores else 0
    # Gradescope shows only the latest results, so the count of attempts is handed on in them.
    used = _extra_data(latest).get("attempts_used", _surely_used(scores))

    if 0 < assignment.max_attempts <= used:
        refusal = say("All {limit} attempts are used, so this one was not graded.", limit=assignment.max_attempts)
        summary = {"name": "Earlier result", "score": standing, "visibility": _score_visibility(assignment)}
        tests = (latest.get("results") or {}).get("tests") or [summary]
        results = {"score": standing, "output": _said(refusal, say("Your earlier result stands.")), "tests": tests}
    else:
        result, remarks = _grade(assignment, root / "submission", _lateness(metadata))
        print(marks_text(result, remarks=remarks), *(f"{m.task} {f}" for m in result.marks for f in m.flags), sep="\n")
        free = result.status in (pb.GRADE_STATUS_NEEDS_REVIEW, pb.GRADE_STATUS_MISSING)
        used += not free
        score = result.subtotal
        if standing and (free or (assignment.counting != pb.COUNTING_LAST and standing > score)):
            score = standing
            remarks.append(say("An earlier attempt counts, with {score}.", score=f"{standing:g}"))
        results = {"score": score, "output": _notice(assignment, used), "tests": _tests(assignment, result, remarks)}

    results |= {
        "output_format": "text",
        "test_output_format": "text",
        "stdout_visibility": "hidden",
        "execution_time": round(time.monotonic() - started),
        "extra_data": {"attempts_used": used},
    }
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")


def _surely_used(scores: list[float]) -> int:
    """An autograder error loses the count. A submission that uses no attempt never changes a score above 0."""
    return sum(0 < before != after for before, after in pairwise(scores))


def _extra_data(submission: Json) -> Json:
    return (submission.get("results") or {}).get("extra_data") or {}


def _lateness(metadata: Json) -> timedelta:
    """By the time of submission, not the clock, so that a rerun agrees. A user's own dates hold any extension."""
    dates = [one.get("assignment") or {} for one in [*(metadata.get("users") or []), metadata]]
    dues = [datetime.fromisoformat(one["due_date"]) for one in dates if one.get("due_date")]
    return datetime.fromisoformat(metadata["created_at"]) - max(dues[:-1] or dues) if dues else timedelta()


def _grade(assignment: pb.Assignment, folder: Path, late_by: timedelta) -> tuple[pb.Result, list[Text]]:
    handin = Handin(Person("student"), list(in_folder(folder)), late=late_by if late_by > timedelta() else False)
    sent = prepared(handin, assignment, None)
    with tempfile.TemporaryDirectory() as scratch, layerlab.connect(data_dir=scratch) as lab:
        lab.course.publish(
            pb.Assignment(id=assignment.id, tasks=assignment.tasks, late_penalty=assignment.late_penalty)
        )
        [(grade, _)] = graded(lab.course, assignment.id, [sent], [])
    return grade.result, sent.problems


def _notice(assignment: pb.Assignment, used: int) -> str:
    """Students always see this, so it says nothing of the result."""
    sentences = []
    if assignment.max_attempts:
        sentences.append(say("Attempts left: {count}.", count=assignment.max_attempts - used))
    if assignment.feedback != pb.FEEDBACK_FULL:
        sentences.append(say("Your instructor is holding back the full feedback."))
    return _said(*sentences)


def _tests(assignment: pb.Assignment, result: pb.Result, remarks: list[Text]) -> list[Json]:
    later, visibility = _release(assignment), _score_visibility(assignment)
    in_full = assignment.feedback == pb.FEEDBACK_FULL or visibility == later

    def tests_of(number: int, mark: Mark) -> Iterator[Json]:
        feedback = marks_text([mark], total=False, encoding="utf-8")
        test: Json = {"number": str(number), "name": mark.task, "visibility": visibility}
        if mark.status == MARK_STATUS_NEEDS_REVIEW:
            test |= {"name": f"{mark.task} (needs review)", "status": "failed"}
        else:
            test |= {"score": mark.score, "max_score": mark.max_score}
        yield test | {"output": feedback if in_full else _abridged(mark, assignment.feedback)}
        if later and not in_full:
            status = "passed" if mark.score == mark.max_score else "failed"
            name = f"{mark.task}: feedback"
            yield {"number": f"{number}.1", "name": name, "status": status, "output": feedback, "visibility": later}

    summary = pb.Result()
    summary.CopyFrom(result)
    del summary.marks[:]
    if result.status == pb.GRADE_STATUS_NEEDS_REVIEW:
        remarks = [say("This score is not final: your instructor has to review a part of the work."), *remarks]
    summary.ClearField("score")
    said = marks_text(summary, remarks=remarks, encoding="utf-8")
    notes = [{"name": "Notes", "status": "failed", "output": said, "visibility": visibility}] if said else []
    return notes + [test for number, mark in enumerate(result.marks, 1) for test in tests_of(number, mark)]


def _score_visibility(assignment: pb.Assignment) -> str:
    return (_release(assignment) or "after_published") if assignment.feedback == pb.FEEDBACK_NONE else "visible"


def _release(assignment: pb.Assignment) -> str | None:
    """Gradescope has two moments for showing what was held back; a time after the cut-off gets the second."""
    if not assignment.HasField("full_feedback_time"):
        return None
    closing = max(assignment.due_time.seconds, assignment.cutoff_time.seconds)
    return "after_due_date" if assignment.full_feedback_time.seconds <= closing else "after_published"


def _abridged(mark: Mark, shown: pb.Feedback.ValueType) -> str:
    short = Mark(task=mark.task, status=mark.status, max_score=mark.max_score)
    if mark.HasField("score"):
        short.score = mark.score
    if shown == pb.FEEDBACK_PARTS:
        short.report.CopyFrom(Report(layer=mark.report.layer, outcome=mark.report.outcome, parts=mark.report.parts))
    return marks_text([short], total=False, encoding="utf-8")


def _said(*sentences: Text) -> str:
    return " ".join(map(translate, sentences))


if __name__ == "__main__":
    if sys.platform == "linux":
        # The container has half a core and little memory, but may see a large host's cores, and get a sandbox for each.
        os.sched_setaffinity(0, random.sample(sorted(os.sched_getaffinity(0)), 1))
    run(Path(sys.argv[1]))
