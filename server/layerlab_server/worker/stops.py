"""The mark, and the words, for an exercise that gave no reply."""

from layerlab.harness.records import Attempt
from layerlab.harness.wording import error, note, say
from layerlab.v1.assignment_pb2 import Mark, Task
from layerlab.v1.report_pb2 import OUTCOME_WRONG, Text
from layerlab_server.course import marks
from layerlab_server.worker.sandbox.limits import Limits
from layerlab_server.worker.sandbox.process import Cause


def mark(task: Task, cause: Cause, limits: Limits) -> Mark:
    match cause:
        case Cause.CPU:
            why = say(
                "The code was stopped after {seconds} seconds of processor time. Look for a loop that never ends.",
                seconds=f"{limits.cpu_seconds:g}",
            )
        case Cause.WALL_CLOCK:
            why = say(
                "The code was still waiting after {seconds} seconds, on both tries. Look for a sleep or a lock.",
                seconds=f"{limits.wall_seconds:g}",
            )
        case Cause.MEMORY:
            why = _memory(limits)
        case Cause.OUTPUT:
            why = say("The code gave back far more data than this exercise needs, so it was stopped.")
        case Cause.MALFORMED:
            why = say("The code interfered with the grader, and gave back nothing that could be checked.")
        case Cause.EXITED:
            why = say("The code ended the program before it gave a result.")
        case Cause.CRASHED:
            why = say("The code crashed Python itself before it gave a result.")
        case Cause.KILLED:
            why = say("The grading machine stopped this code twice, perhaps for lack of memory.")
    if cause in (Cause.WALL_CLOCK, Cause.KILLED):
        return marks.needs_review(task, error(why))
    result = marks.zero(task, error(why, say("This costs only this exercise.")))
    if cause is Cause.MALFORMED:
        result.flags.append("tampered with the grader's reply")
    return result


def explain_memory(mark: Mark, attempt: Attempt, limits: Limits) -> None:
    """A MemoryError is reported like any crash, which leaves out that there is a limit."""
    observations = (seen for reading in attempt.readings for seen in reading.observations.values())
    if mark.report.outcome == OUTCOME_WRONG and any(
        fault.kind.endswith("MemoryError") for seen in observations for fault in seen.faults.values()
    ):
        mark.report.findings.append(note(_memory(limits)))


def _memory(limits: Limits) -> Text:
    return say("The code asked for more than the {size} MB of memory that it may use.", size=limits.memory_megabytes)


def unreadable(task: Task) -> Mark:
    return marks.needs_review(
        task, error(say("The files are too large or too deeply nested to be read within the grader's limits."))
    )
