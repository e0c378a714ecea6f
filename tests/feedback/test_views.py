import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback import samples
from feedback.samples import HOSTILE, mark
from layerlab.feedback import Report, marks_html, marks_text, page, translate
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.assignment_pb2 import Mark
from layerlab.v1.gradebook_pb2 import Result


def test_text():
    assert Report(samples.linear(), samples.right()).text(encoding="utf-8", width=80).splitlines() == [
        "Linear: 1 of 5 parts is wrong",
        "  ✓ output   ✓ grad_input   ✓ grad_weight   ✗ grad_bias   ✓ robustness",
        "  grad_bias[0] is 0.25, expected 1.0 (batch of 4).",
        "  Every entry is the right value ÷ the batch size. Each sample adds to the bias",
        "  gradient: a sum, not a mean.  [grad_averaged]",
        "  Read as: W is (out, in), samples in rows.",
        "",
        "ReLU: right  (ReLU in hw.py)",
        "  ✓ output   ✓ grad_input",
        "  Note: It takes one sample.",
    ]


def test_colour_adds_nothing_but_colour():
    coloured = Report(samples.linear()).text(colour=True, encoding="utf-8")
    assert "\x1b[31m✗ grad_bias\x1b[0m" in coloured
    assert re.sub("\x1b\\[\\d+m", "", coloured) == Report(samples.linear()).text(encoding="utf-8")


@pytest.mark.parametrize(
    ("encoding", "language", "heading"),
    [
        ("gbk", "zh", "5 项中有 1 项错误"),
        ("gbk", "en", "1 of 5"),
        ("cp1252", "zh", "1 of 5"),
        ("ascii", "en", "1 of 5"),
    ],
)
def test_text_fits_the_encoding(encoding, language, heading):
    text = Report(samples.linear(), samples.hostile()).text(encoding=encoding, language=language)
    assert heading in text.encode(encoding).decode(encoding)
    assert "[ok] grad_weight   [X] grad_bias" in text


def test_a_learners_text_stays_text():
    report, marks = Report(samples.hostile()), [mark(samples.hostile(), 0, 1), Mark(task=HOSTILE)]
    remarks = [pb.Text(template=HOSTILE)]
    for text in (report.text(), marks_text(marks, remarks=remarks), report.findings[0].message, report.json()):
        assert not re.search("[\x1b\x9b\r\u202e]", text)
    for markup in (report.html(), marks_html(marks, remarks=remarks), page(HOSTILE, marks, remarks=remarks)):
        assert "&lt;script&gt;" in markup
        assert "<script" not in markup.lower()


def test_a_template_cannot_reach_into_values_or_blow_up():
    assert translate(pb.Text(template="{a} {a.b} {a!r} {c}", values={"a": "{c}"})) == "{c} {a.b} {a!r} {c}"
    assert len(translate(pb.Text(template="{a}" * 1000, values={"a": "x" * 1000}))) < 20_000


def test_json_and_findings_agree():
    report = Report(samples.linear(), samples.right())
    record = json.loads(report.json())
    assert (record["passed"], record["outcome"]) == (False, "wrong")
    assert record["reports"][0]["parts"]["grad_bias"] == "failed"
    assert record["reports"][0]["findings"][0]["message"] == report.findings[0].message
    assert [(f.severity, f.part, f.mistake) for f in report.findings] == [
        ("error", "grad_bias", "grad_averaged"),
        ("note", "", None),
    ]


@pytest.mark.parametrize("outcome", ["WRONG", "UNWRITTEN", "MISSING", "UNCHECKED", "UNSPECIFIED"])
def test_only_right_passes(outcome):
    Report(samples.right()).raise_for_failure()
    report = Report(samples.right(), samples.report("gelu", outcome, {}))
    assert not report.passed
    assert not report
    with pytest.raises(AssertionError, match="GELU"):
        report.raise_for_failure()


def test_an_empty_report_does_not_pass():
    assert not Report().passed


def lines_of(message):
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", Report(message).html())[0])
    return {path.get("class"): path.get("d") for path in svg.iter("path")}


def test_the_curve_is_drawn_over_the_right_one():
    lines = lines_of(samples.sigmoid())
    heights = {name: [float(y) for y in re.findall(r" ([\d.]+)", lines[name])] for name in ("ll-expected", "ll-actual")}
    assert heights["ll-expected"] == sorted(heights["ll-expected"], reverse=True)  # it rises
    assert heights["ll-actual"] == pytest.approx(heights["ll-expected"][::-1], abs=0.11)


def test_the_pen_lifts_at_nan():
    assert lines_of(samples.sigmoid(lambda x: np.where(abs(x) < 1, np.nan, 0.5)))["ll-actual"].count("M") == 2


def test_a_gap_too_small_to_see_is_stated():
    assert "differ by up to 0.001" in Report(samples.sigmoid(lambda x: 1 / (1 + np.exp(-x)) + 0.001)).html()


@given(*[st.lists(st.floats(width=32), max_size=4)] * 3)
def test_any_curve_can_be_drawn(x, expected, actual):
    markup = Report(pb.Report(curves=[pb.Curve(x=x, expected=expected, actual=actual)])).html()
    assert not re.search(r'd="[^"]*(nan|inf)', markup)


def test_a_page_has_scores_and_nothing_meant_for_staff():
    markup = page("hw1", [mark(samples.linear(), 4.65, 6, flags=["suspicious"]), mark(samples.right(), 2, 2)])
    assert all(text in markup for text in ("Score: 6.65 / 8", "4.65 / 6", "grad_averaged"))
    assert "suspicious" not in markup


def test_a_total_is_not_final_while_a_mark_is_open():
    text = marks_text(
        [mark(samples.right(), 2, 2), Mark(task="essay", status="MARK_STATUS_AWAITING_MARKS", max_score=3)]
    )
    assert "essay: to be marked by your instructor (out of 3)" in text
    assert "not final: 2 / 5" in text


def test_a_result_brings_its_own_total():
    text = marks_text(Result(score=1.8, max_score=2, penalty=0.1, marks=[mark(samples.right(), 2, 2)]))
    assert text.endswith("Score: 1.8 / 2\nThe work was late, which cost 10% of the total.")


def test_what_is_queued_or_held_back_shows_no_score():
    assert marks_text(Result(status="GRADE_STATUS_QUEUED")) == "Your work has arrived, and is waiting to be graded."
    held = Result(status="GRADE_STATUS_HELD_BACK", shown="FEEDBACK_NONE", full_feedback_time={"seconds": 1_800_000_000})
    assert marks_text(held).startswith("Your work has arrived.\nThe full feedback is held back until 2027-01-1")
