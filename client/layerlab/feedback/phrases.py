"""The headings and labels that every view of a report shares."""

from layerlab.feedback.language import CHINESE, harmless, translate
from layerlab.harness.wording import say
from layerlab.v1 import report_pb2 as pb

_TITLES = {
    "relu": "ReLU",
    "leaky_relu": "Leaky ReLU",
    "gelu": "GELU",
    "gelu_tanh": "GELU (tanh)",
    "silu": "SiLU",
    "mse": "MSE",
    "cross_entropy": "Cross-entropy",
    "binary_cross_entropy": "Binary cross-entropy",
}
SYMBOLS = {"passed": "✓", "failed": "✗", "unwritten": "○", "skipped": "–"}


def outcome(report: pb.Report) -> str:
    known = report.outcome in pb.Outcome.values() and report.outcome != pb.OUTCOME_UNSPECIFIED
    return pb.Outcome.Name(report.outcome).removeprefix("OUTCOME_").lower() if known else "unchecked"


def state(part: pb.Part) -> str:
    states = {pb.PART_STATE_PASSED: "passed", pb.PART_STATE_FAILED: "failed", pb.PART_STATE_UNWRITTEN: "unwritten"}
    return states.get(part.state, "skipped")


def severity(finding: pb.Finding) -> str:
    return "note" if finding.severity == pb.SEVERITY_NOTE else "error"


def sentences(finding: pb.Finding, language: str) -> list[str]:
    """At least one."""
    first, *rest = [translate(sentence, language) for sentence in finding.sentences] or [""]
    if severity(finding) == "note":
        first = translate(say("Note: {sentence}", sentence=first), language)
    return [first, *rest]


def shown_parts(report: pb.Report) -> list[pb.Part]:
    """None, if none was judged."""
    return list(report.parts) if any(state(part) != "skipped" for part in report.parts) else []


def state_label(name: str, language: str) -> str:
    match name:
        case "passed":
            return translate(say("passed"), language)
        case "failed":
            return translate(say("wrong"), language)
        case "unwritten":
            return translate(say("not written yet"), language)
    return translate(say("not checked"), language)


def title(report: pb.Report) -> str:
    return _TITLES.get(report.layer) or harmless(report.layer).capitalize() or "Code"


def verdict(report: pb.Report, language: str) -> str:
    return translate(_verdict(report), language)


def _verdict(report: pb.Report) -> pb.Text:
    total = len(report.parts)
    wrong = sum(part.state == pb.PART_STATE_FAILED for part in report.parts)
    match report.outcome:
        case pb.OUTCOME_RIGHT:
            return say("all {total} parts are right", total=total) if total > 2 else say("right")
        case pb.OUTCOME_WRONG if wrong == 0 or total == 1:
            return say("wrong")
        case pb.OUTCOME_WRONG if wrong == 1:
            return say("1 of {total} parts is wrong", total=total)
        case pb.OUTCOME_WRONG:
            return say("{wrong} of {total} parts are wrong", wrong=wrong, total=total)
        case pb.OUTCOME_UNWRITTEN if any(part.state == pb.PART_STATE_PASSED for part in report.parts):
            return say("right so far, and the rest is not written yet")
        case pb.OUTCOME_UNWRITTEN:
            return say("not written yet")
        case pb.OUTCOME_MISSING:
            return say("not found")
    return say("could not be checked")


def origin(report: pb.Report, language: str) -> str:
    """Which code was checked."""
    if report.entry and report.file:
        return translate(say("{entry} in {file}", entry=report.entry, file=report.file), language)
    return harmless(report.entry or report.file)


def read_as(report: pb.Report, language: str) -> str:
    phrases = ("，" if language == CHINESE else ", ").join(translate(phrase, language) for phrase in report.read_as)
    return translate(say("Read as: {conventions}.", conventions=phrases), language) if phrases else ""


def place(frame: pb.Frame, language: str) -> str:
    if frame.function:
        text = say("{file}, line {line}, in {function}", file=frame.file, line=frame.line, function=frame.function)
    else:
        text = say("{file}, line {line}", file=frame.file, line=frame.line)
    return translate(text, language)
