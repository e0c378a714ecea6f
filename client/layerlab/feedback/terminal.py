"""Draws reports as text, using only the characters that the reader's terminal has."""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence

from layerlab.feedback import phrases
from layerlab.feedback.language import CHINESE, ENGLISH, choose, harmless
from layerlab.feedback.scores import Scores, score, sheet
from layerlab.v1 import report_pb2 as pb

_STYLES = {"right": "32", "passed": "32", "wrong": "31", "failed": "31", "bold": "1", "quiet": "2", "skipped": "2"}
_OTHERWISE = "33"
_PLAIN_SYMBOLS = {"passed": "[ok]", "failed": "[X]", "unwritten": "[ ]", "skipped": "[-]"}
_SPELLINGS = {"×": "x", "·": "*", "−": "-", "–": "-", "—": "-", "²": "^2", "³": "^3", "√": "sqrt", "π": "pi"}
_SPELLINGS |= {"≈": "~", "≤": "<=", "≥": ">=", "→": "->", "…": "...", "±": "+/-"}
_SPELLINGS |= {"Φ": "Phi", "φ": "phi", "ᵀ": ".T", "½": "1/2"}
_WORD = re.compile(r" *(?:[^ \u2e80-\uffff]+|.)[，。；：、）？！]*")


class Terminal:
    def __init__(self, colour: bool, language: str | None, encoding: str | None, width: int | None) -> None:
        self._colour, self._width = colour, width
        self._encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
        self._language = CHINESE if choose(language) == CHINESE and self._has("中") else ENGLISH
        self._symbols = phrases.SYMBOLS if self._has("✓") else _PLAIN_SYMBOLS

    def reports(self, reports: Sequence[pb.Report]) -> str:
        return self._finish(["\n".join(self._report(report)) for report in reports])

    def marks(self, scores: Scores, remarks: Sequence[pb.Text], total: bool) -> str:
        shown, blocks = sheet(scores, remarks, self._language, total), []
        for mark in shown.marks:
            heading = self._paint(f"{harmless(mark.task)}: {score(mark, self._language)}", "bold")
            blocks.append("\n".join([heading, *(self._report(mark.report) if mark.HasField("report") else ())]))
        closing = [self._paint(shown.total, "bold")] if shown.total else []
        return self._finish([*blocks, "\n".join(closing + shown.remarks)])

    def _report(self, report: pb.Report) -> Iterator[str]:
        language = self._language
        verdict = self._paint(phrases.verdict(report, language), phrases.outcome(report))
        origin = phrases.origin(report, language)
        yield f"{self._paint(phrases.title(report), 'bold')}: {verdict}" + (
            self._paint(f"  ({origin})", "quiet") if origin else ""
        )
        if states := [(phrases.state(part), harmless(part.name)) for part in phrases.shown_parts(report)]:
            yield "  " + "   ".join(self._paint(f"{self._symbols[state]} {name}", state) for state, name in states)
        for finding in report.findings:
            yield from self._finding(finding)
        if read_as := phrases.read_as(report, language):
            yield from (self._paint(line, "quiet") for line in self._wrap(read_as))

    def _finding(self, finding: pb.Finding) -> Iterator[str]:
        sentences = phrases.sentences(finding, self._language)
        lines = [line for sentence in sentences for line in self._wrap(sentence)] or ["  "]
        if finding.mistake:
            tag = f"  [{harmless(finding.mistake)}]"
            if self._width and _columns(lines[-1] + tag) > self._width:
                lines.append("")
            lines[-1] += self._paint(tag, "quiet")
        yield from lines
        for frame in finding.frames:
            yield "    " + self._paint(phrases.place(frame, self._language), "quiet")
            if frame.code:
                yield "      " + harmless(frame.code).replace("\n", " ")

    def _wrap(self, text: str) -> Iterator[str]:
        """Indented, so that no line of a learner's text can pass for a heading."""
        for paragraph in text.splitlines():
            line = "  "
            for word in _WORD.findall(paragraph) if self._width else [paragraph]:
                if self._width and line.strip() and _columns(line + word) > self._width:
                    yield line
                    line, word = "  ", word.lstrip()
                line += word
            yield line

    def _paint(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES.get(style, _OTHERWISE)}m{text}\x1b[0m" if self._colour else text

    def _has(self, text: str) -> bool:
        try:
            text.encode(self._encoding)
        except UnicodeEncodeError:
            return False
        return True

    def _finish(self, blocks: list[str]) -> str:
        text = "\n\n".join(filter(None, blocks))
        if self._has(text):
            return text
        text = text.translate({ord(sign): spelt for sign, spelt in _SPELLINGS.items() if not self._has(sign)})
        return text.encode(self._encoding, "backslashreplace").decode(self._encoding)


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def marks_text(
    marks: Scores,
    language: str | None = None,
    remarks: Sequence[pb.Text] = (),
    *,
    total: bool = True,
    colour: bool = False,
    encoding: str | None = None,
    width: int | None = None,
) -> str:
    """A student's scores and feedback. The last three options are those of `Report.text`."""
    return Terminal(colour, language, encoding, width).marks(marks, remarks, total)
