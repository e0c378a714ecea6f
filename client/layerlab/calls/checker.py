"""The server draws cases, the learner's code runs here, and the server judges what it gave."""

from collections.abc import Callable, Sequence
from functools import partial

from layerlab.errors import InvalidInput
from layerlab.harness.conventions import LAYERS
from layerlab.harness.find import is_named, layers_in
from layerlab.harness.names import layers_named
from layerlab.harness.records import Attempt, Case
from layerlab.harness.run import attempt
from layerlab.harness.scope import Scope
from layerlab.harness.wording import error, note, say
from layerlab.transport.connection import Connection
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.check_pb2 import DrawCasesRequest, DrawCasesResponse, Exercise, JudgeRequest, JudgeResponse

Harness = Callable[[Exercise, Sequence[Case]], Attempt]

_FUSED = ("relu", "sigmoid", "tanh", "leaky_relu", "softmax")


class Checker:
    def __init__(self, connection: Connection, options: Exercise, seed: int) -> None:
        self._connection, self._options, self._seed = connection, options, seed

    def check(self, layers: Sequence[str], harness: Harness) -> list[pb.Report]:
        return [self._judge(exercise, harness) for exercise in self._exercises(layers)]

    def discover(self, scope: Scope, adapter: Callable[..., object] | None) -> list[pb.Report]:
        """Checks the layers that the code names or, if it names none, those that it behaves like."""
        entry = self._options.entry
        if layers := [layer for layer in layers_in(scope) if not entry or is_named(entry, layer)]:
            reports = self.check(layers, partial(attempt, scope, adapter=adapter))
            if adapter is None and self._options == Exercise():
                reports = [self._as_meant(report, scope) for report in reports]
            if not entry and (advice := _network_advice(scope)):
                reports[-1].findings.append(note(advice))
            return reports
        layers = [layer for layer in LAYERS if layer != "network"]
        reports = self.check(layers, partial(attempt, scope, adapter=adapter, searching=True))
        best: dict[str, pb.Report] = {}
        for report in sorted(filter(_resembles, reports), key=_distance):
            best.setdefault(report.entry, report)
        return list(best.values()) or [_nothing_found(scope)]

    def _as_meant(self, report: pb.Report, scope: Scope) -> pb.Report:
        """A name can mislead: a `CrossEntropy` may be the binary one, and a `Dense` may hold its activation."""
        if report.outcome != pb.OUTCOME_WRONG or _output_passed(report):
            return report
        others = []
        if report.layer == "cross_entropy":
            others = [Exercise(layer="binary_cross_entropy", entry=report.entry)]
        elif report.layer == "linear" and "linear" not in report.entry.lower():
            others = [Exercise(layer="network", entry=report.entry, stack=["4", "3", name]) for name in _FUSED]
        for exercise in others:
            if _output_passed(other := self._judge(exercise, partial(attempt, scope))):
                if exercise.stack:
                    sentence = say(
                        "{name} also applies {activation}, so the two were checked together.",
                        name=report.entry,
                        activation=exercise.stack[-1],
                    )
                    other.findings.append(note(sentence))
                return other
        return report

    def _exercises(self, layers: Sequence[str]) -> list[Exercise]:
        """Of several layers, each takes the options that the server accepts for it. One that suits none is an error."""
        exercises, options = [Exercise(layer=layer) for layer in layers], self._options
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

    def _judge(self, exercise: Exercise, harness: Harness) -> pb.Report:
        request = JudgeRequest(exercise=exercise, seed=self._seed)
        harness(exercise, self._draw(exercise)).write(request.attempt)
        return self._connection.call("layerlab.v1.CheckService/Judge", request, JudgeResponse).report


def _output_passed(report: pb.Report) -> bool:
    return report.parts[0].state == pb.PART_STATE_PASSED


def _resembles(report: pb.Report) -> bool:
    named = any(finding.mistake and finding.part == "output" for finding in report.findings)
    return named or _output_passed(report)


def _distance(report: pb.Report) -> list[bool]:
    """The first part is the output, which counts most."""
    return [part.state != pb.PART_STATE_PASSED for part in report.parts]


def _network_advice(scope: Scope) -> pb.Text | None:
    """Without this, a file whose network is wrong would seem to have passed."""
    for definition in scope.definitions:
        if definition.kind != "function" and layers_named(definition.name) == {"network"}:
            return say(
                "{name} was not checked. To check it as a network, give its sizes and activations, "
                'as in stack=[4, 5, "relu", 3] (or --stack 4,5,relu,3).',
                name=definition.name,
            )
    return None


def _nothing_found(scope: Scope) -> pb.Report:
    findings = [finding for finding, _ in scope.problems]
    if advice := _network_advice(scope):
        findings.append(error(advice))
    elif scope.definitions:
        names = ", ".join(list(dict.fromkeys(definition.name for definition in scope.definitions))[:12])
        seen = say("The names here do not say which layer this is: {names}.", names=names)
        advice = say('Name it with layer="..." (or --layer): one of {layers}.', layers=", ".join(LAYERS))
        findings.append(error(seen, advice))
    elif not findings:
        findings.append(error(say("There is no class or function here to check. Was the file saved?")))
    return pb.Report(outcome=pb.OUTCOME_UNCHECKED, findings=findings)
