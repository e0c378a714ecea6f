"""The server draws cases, the learner's code runs here, and the server judges what it gave."""

from collections.abc import Callable, Sequence

from layerlab.errors import InvalidInput
from layerlab.harness.records import Attempt, Case
from layerlab.harness.run import out_of_memory
from layerlab.transport.connection import Connection
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.check_pb2 import DrawCasesRequest, DrawCasesResponse, Exercise, JudgeRequest, JudgeResponse

Harness = Callable[[Exercise, Sequence[Case]], Attempt]


class Checker:
    def __init__(self, connection: Connection, options: Exercise, seed: int) -> None:
        self._connection, self.options, self._seed = connection, options, seed

    def check(self, layers: Sequence[str], harness: Harness) -> list[pb.Report]:
        return [self.judge(exercise, harness) for exercise in self._exercises(layers)]

    def _exercises(self, layers: Sequence[str]) -> list[Exercise]:
        """Of several layers, each takes the options that the server accepts for it. One that suits none is an error."""
        exercises, options = [Exercise(layer=layer) for layer in layers], self.options
        singles = [Exercise(stack=options.stack)] if options.stack else []
        singles += [Exercise(also=[part]) for part in options.also]
        singles += [Exercise(conventions={key: value}) for key, value in options.conventions.items()]
        singles += [Exercise(slope=options.slope)] if options.HasField("slope") else []
        for exercise in exercises:
            exercise.entry, exercise.adapter = options.entry, options.adapter
        for option in singles:
            refusals = [self._add(option, exercise, len(layers) > 1) for exercise in exercises]
            if refusals[0] and all(refusals):
                raise refusals[0]
        return exercises

    def _add(self, option: Exercise, exercise: Exercise, ask: bool) -> InvalidInput | None:
        merged = Exercise()
        merged.CopyFrom(exercise)
        merged.MergeFrom(option)
        try:
            if ask:
                self._draw(merged)
        except InvalidInput as refusal:
            return refusal
        exercise.CopyFrom(merged)
        return None

    def _draw(self, exercise: Exercise) -> list[Case]:
        request = DrawCasesRequest(exercise=exercise, seed=self._seed)
        drawn = self._connection.call("layerlab.v1.CheckService/DrawCases", request, DrawCasesResponse)
        return [Case.read(case) for case in drawn.cases]

    def judge(self, exercise: Exercise, harness: Harness) -> pb.Report:
        request = JudgeRequest(exercise=exercise, seed=self._seed)
        try:
            attempt = harness(exercise, self._draw(exercise))
        except MemoryError:
            attempt = out_of_memory()
        attempt.write(request.attempt)
        return self._connection.call("layerlab.v1.CheckService/Judge", request, JudgeResponse).report
