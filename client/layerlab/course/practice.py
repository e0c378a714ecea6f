"""An assignment's checks, run in the learner's own process and scored by the server's rules for marks."""

import os
import secrets
from collections.abc import Sequence

from layerlab.course.scorecard import Scorecard
from layerlab.course.work import read_work
from layerlab.errors import Error
from layerlab.harness.live import Live
from layerlab.harness.records import Case
from layerlab.harness.run import attempt, out_of_memory
from layerlab.harness.scope import Definition, LoadError, Scope
from layerlab.harness.source import GRADING_IMPORTS, Files
from layerlab.harness.wording import error, say
from layerlab.transport.connection import Connection
from layerlab.v1.check_pb2 import DrawCasesRequest, DrawCasesResponse
from layerlab.v1.gradebook_pb2 import Assignment
from layerlab.v1.practice_pb2 import ScorePracticeRequest, ScorePracticeResponse


def practise(connection: Connection, assignment: Assignment, work: Sequence[object]) -> Scorecard:
    scope = _scope(work)
    request = ScorePracticeRequest(
        tasks=[task for task in assignment.tasks if not task.manual], seed=secrets.randbits(63)
    )
    if not request.tasks:
        raise Error(f"A person marks all of {assignment.id}, so there is nothing to run.", reason="NOTHING_TO_PRACTISE")
    for task in request.tasks:
        task.exercise.for_marks = True
        draw = DrawCasesRequest(exercise=task.exercise, seed=request.seed)
        cases = connection.call("layerlab.v1.CheckService/DrawCases", draw, DrawCasesResponse).cases
        try:
            tried = attempt(scope, task.exercise, [Case.read(case) for case in cases])
        except MemoryError:
            tried = out_of_memory()
        tried.write(request.attempts.add())
    reply = connection.call("layerlab.v1.PracticeService/ScorePractice", request, ScorePracticeResponse)
    return Scorecard.of_practice(reply.marks)


def _scope(work: Sequence[object]) -> Scope:
    if work and not any(isinstance(item, str | os.PathLike) for item in work):
        return _LiveAsGraded(*work)
    return Files({file.path: file.content for file in read_work(work)}, allowed_imports=GRADING_IMPORTS)


class _LiveAsGraded(Live):
    """Objects that are searched as a file is, and kept to the same imports."""

    def __init__(self, *objects: object) -> None:
        super().__init__(*objects)
        self.picked = False

    def load(self, definition: Definition) -> object:
        if barred := {name.partition(".")[0] for name in self.libraries(definition)} - GRADING_IMPORTS:
            sentence = say(
                "{name} uses {package}. Work for marks may use only NumPy, SciPy and Python's own library.",
                name=definition.name,
                package=min(barred),
            )
            raise LoadError(error(sentence))
        return super().load(definition)
