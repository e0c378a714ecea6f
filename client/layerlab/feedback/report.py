"""What `lab.check` returns."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from layerlab.feedback import phrases
from layerlab.feedback.language import choose, paragraph, translate
from layerlab.feedback.markup import fragment
from layerlab.feedback.terminal import Terminal
from layerlab.v1 import report_pb2 as pb


@dataclass(frozen=True)
class Finding:
    layer: str
    severity: str  # "error" or "note"
    part: str  # empty when it concerns the whole exercise
    mistake: str | None
    message: str


class Report:
    """The verdicts on one or more layers. It draws itself in a notebook, and `print` draws it in a terminal."""

    def __init__(self, *messages: pb.Report) -> None:
        self.messages = messages

    @property
    def passed(self) -> bool:
        return self.outcome == "right"

    @property
    def outcome(self) -> str:
        """The first that applies to any layer: "wrong", "unwritten", "unchecked", "missing" or "right"."""
        outcomes = set(map(phrases.outcome, self.messages))
        return next(filter(outcomes.__contains__, ("wrong", "unwritten", "unchecked", "missing", "right")), "unchecked")

    @property
    def findings(self) -> list[Finding]:
        language = choose()
        return [_finding(report, finding, language) for report in self.messages for finding in report.findings]

    def raise_for_failure(self) -> None:
        """Raises an `AssertionError` that holds the feedback, unless every layer passed."""
        __tracebackhide__ = True  # pytest then shows the caller's line
        if not self.passed:
            raise AssertionError(self.text())

    def text(
        self,
        *,
        colour: bool = False,
        language: str | None = None,
        encoding: str | None = None,
        width: int | None = None,
    ) -> str:
        """Uses only characters that `encoding` has (by default, standard output's). Lines wrap at `width`, if given."""
        return Terminal(colour, language, encoding, width).reports(self.messages)

    def html(self, *, language: str | None = None) -> str:
        """A fragment that carries its own styles, and takes its light or dark colours from the page around it."""
        return fragment(self.messages, language)

    def json(self, *, language: str | None = None) -> str:
        reports = [_record(report, choose(language)) for report in self.messages]
        return json.dumps({"passed": self.passed, "outcome": self.outcome, "reports": reports}, indent=2)

    def __bool__(self) -> bool:
        """So that `assert lab.check(...)` means what it says."""
        return self.passed

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()


def _finding(report: pb.Report, finding: pb.Finding, language: str) -> Finding:
    message = paragraph(finding.sentences, language)
    return Finding(report.layer, phrases.severity(finding), finding.part, finding.mistake or None, message)


def _record(report: pb.Report, language: str) -> dict[str, Any]:
    return {
        "layer": report.layer,
        "entry": report.entry,
        "file": report.file,
        "passed": report.outcome == pb.OUTCOME_RIGHT,
        "outcome": phrases.outcome(report),
        "parts": {part.name: phrases.state(part) for part in report.parts},
        "findings": [
            asdict(_finding(report, finding, language))
            | {
                "frames": [
                    {"file": f.file, "line": f.line, "function": f.function, "code": f.code} for f in finding.frames
                ]
            }
            for finding in report.findings
        ],
        "read_as": [translate(phrase, language) for phrase in report.read_as],
        "conventions": dict(sorted(report.conventions.items())),
    }
