"""The mark, and the words, for an exercise that gave no reply."""

from layerlab.harness.wording import error, say
from layerlab.v1.assignment_pb2 import Mark, Task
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


def unreadable(task: Task) -> Mark:
    return marks.needs_review(
        task, error(say("The files are too large or too deeply nested to be read within the grader's limits."))
    )
