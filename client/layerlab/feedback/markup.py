"""Draws reports as HTML that needs no script and no other file."""

import html
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from layerlab.feedback import phrases
from layerlab.feedback.curves import figure
from layerlab.feedback.language import choose, harmless
from layerlab.feedback.scores import Scores, Sheet, score, sheet
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.assignment_pb2 import Mark

# JupyterLab would take the text between two dollar signs for a formula.
_ROOT = "layerlab tex2jax_ignore mathjax_ignore"


def fragment(reports: Sequence[pb.Report], language: str | None) -> str:
    language = choose(language)
    return _styled("".join(_card(report, phrases.title(report), "", language) for report in reports), language)


def marks_html(
    marks: Scores, language: str | None = None, remarks: Sequence[pb.Text] = (), *, total: bool = True
) -> str:
    """A student's scores and feedback, as a fragment for a notebook."""
    language = choose(language)
    return _styled(_sheet("", sheet(marks, remarks, language, total), language), language)


def page(title: str, marks: Scores, language: str | None = None, remarks: Sequence[pb.Text] = ()) -> str:
    """A student's whole feedback. What is meant for staff, such as a mark's flags, is left out."""
    language = choose(language)
    content = _sheet(f"<h1>{_escape(title)}</h1>", sheet(marks, remarks, language), language)
    return (
        f'<!doctype html>\n<html lang="{language}"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{_escape(title)}</title><style>{_style()}</style></head>"
        f'<body><main class="layerlab ll-page">{content}</main></body></html>\n'
    )


def _styled(content: str, language: str) -> str:
    return f'<div class="{_ROOT}" lang="{language}"><style>{_style()}</style>{content}</div>'


def _sheet(heading: str, shown: Sheet, language: str) -> str:
    return (
        _box("top", heading + _box("total", _escape(shown.total)))
        + "".join(_box("remark", _escape(remark)) for remark in shown.remarks)
        + "".join(_mark(mark, language) for mark in shown.marks)
    )


def _mark(mark: Mark, language: str) -> str:
    points = f'<span class="ll-score">{_escape(score(mark, language))}</span>'
    if mark.HasField("report"):
        title = phrases.title(mark.report) if mark.task == mark.report.layer else mark.task
        return _card(mark.report, title, points, language)
    return f'<section class="ll-card"><div class="ll-head"><b>{_escape(mark.task)}</b>{points}</div></section>'


def _card(report: pb.Report, title: str, points: str, language: str) -> str:
    findings = "".join(_finding(finding, language) for finding in report.findings)
    figures = "".join(figure(curve, language) for curve in report.curves)
    return (
        f'<section class="ll-card ll-{phrases.outcome(report)}"><div class="ll-head"><b>{_escape(title)}</b>'
        f' <span class="ll-verdict">{_escape(phrases.verdict(report, language))}</span>'
        f' <span class="ll-quiet">{_escape(phrases.origin(report, language))}</span> {points}</div>'
        + _box("parts", " ".join(_part(part, language) for part in phrases.shown_parts(report)))
        + findings
        + _box("curves", figures)
        + _box("quiet ll-read", _escape(phrases.read_as(report, language)))
        + "</section>"
    )


def _part(part: pb.Part, language: str) -> str:
    state = phrases.state(part)
    label = phrases.state_label(state, language)
    return f'<span class="ll-part ll-{state}" title="{label}">{phrases.SYMBOLS[state]} {_escape(part.name)}</span>'


def _finding(finding: pb.Finding, language: str) -> str:
    sentences = phrases.sentences(finding, language)
    tag = f' <span class="ll-tag">{_escape(finding.mistake)}</span>' if finding.mistake else ""
    frames = "".join(
        f'<span class="ll-quiet">{_escape(phrases.place(frame, language))}</span>\n  {_escape(frame.code)}\n'
        for frame in finding.frames
    )
    return _box(
        f"finding ll-{phrases.severity(finding)}",
        _box("fact", _escape(sentences[0]))
        + _box("why", _escape(" ".join(sentences[1:])) + tag)
        + (f"<pre>{frames}</pre>" if frames else ""),
    )


def _box(style: str, content: str) -> str:
    return f'<div class="ll-{style}">{content}</div>' if content else ""


def _escape(text: str) -> str:
    return html.escape(harmless(text))


@cache
def _style() -> str:
    return " ".join(Path(__file__).with_name("report.css").read_text(encoding="utf-8").split())
