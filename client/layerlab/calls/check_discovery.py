"""What `lab.check` does when no layer is asked for."""

from collections.abc import Callable
from functools import partial

from layerlab.calls.check_exchange import Checker
from layerlab.harness.conventions import LAYERS
from layerlab.harness.find import is_named, layers_in
from layerlab.harness.names import layers_named
from layerlab.harness.run import attempt
from layerlab.harness.scope import Scope
from layerlab.harness.wording import error, note, say
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.check_pb2 import Exercise

_FUSED = ("relu", "sigmoid", "tanh", "leaky_relu", "softmax")


def discover(checker: Checker, scope: Scope, adapter: Callable[..., object] | None) -> list[pb.Report]:
    """Checks the layers that the code names or, if it names none, those that it behaves like."""
    entry = checker.options.entry
    named = [layer for layer in layers_in(scope) if not entry or is_named(entry, layer)]
    if named:
        reports = checker.check(named, partial(attempt, scope, adapter=adapter))
    else:
        reports = _search(checker, scope, adapter)
    if adapter is None and checker.options == Exercise():
        reports = [_as_meant(checker, report, scope) for report in reports]
    if named and not entry and (advice := _network_advice(scope)):
        reports[-1].findings.append(note(advice))
    return reports or [_nothing_found(scope)]


def _search(checker: Checker, scope: Scope, adapter: Callable[..., object] | None) -> list[pb.Report]:
    """For each definition that resembles a layer, the report on the one that it resembles most."""
    layers = [layer for layer in LAYERS if layer != "network"]
    reports = checker.check(layers, partial(attempt, scope, adapter=adapter, searching=True))
    best: dict[str, pb.Report] = {}
    for report in sorted(filter(_resembles, reports), key=_distance):
        best.setdefault(report.entry, report)
    return list(best.values())


def _as_meant(checker: Checker, report: pb.Report, scope: Scope) -> pb.Report:
    """A name can mislead: a `CrossEntropy` may be the binary one, and a `Dense` may hold its activation."""
    if _output_passed(report) or not (report.outcome == pb.OUTCOME_WRONG or _is_in_doubt(report)):
        return report
    others = []
    if report.layer == "cross_entropy":
        others = [Exercise(layer="binary_cross_entropy", entry=report.entry)]
    elif report.layer == "linear" and (_is_in_doubt(report) or "linear" not in report.entry.lower()):
        others = [Exercise(layer="network", entry=report.entry, stack=["4", "3", name]) for name in _FUSED]
    for exercise in others:
        if _output_passed(other := checker.judge(exercise, partial(attempt, scope))):
            if exercise.stack:
                sentence = say(
                    "{name} also applies {activation}, so the two were checked together.",
                    name=report.entry,
                    activation=exercise.stack[-1],
                )
                other.findings.append(note(sentence))
            return other
    return report


def _output_passed(report: pb.Report) -> bool:
    return report.parts[0].state == pb.PART_STATE_PASSED


def _is_in_doubt(report: pb.Report) -> bool:
    """Whether the code was found and called, and still got no verdict."""
    return report.outcome == pb.OUTCOME_UNCHECKED and bool(report.entry)


def _resembles(report: pb.Report) -> bool:
    named = any(finding.mistake and finding.part == "output" for finding in report.findings)
    return named or _output_passed(report) or _is_in_doubt(report)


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
