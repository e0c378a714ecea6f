import json
from pathlib import Path

import pytest

import outside
from layerlab.feedback import Report
from layerlab.harness.run import attempt
from layerlab.harness.source import Files
from layerlab.v1.check_pb2 import Exercise
from layerlab_server import judge
from verdicts import errors, notes

FOLDER = Path(__file__).parent / "specimens"


def specimens(pattern):
    manifests = sorted(FOLDER.glob(pattern))
    entries = [(path.parent / e["file"], e) for path in manifests for e in json.loads(path.read_text(encoding="utf-8"))]
    return pytest.mark.parametrize(("path", "entry"), entries, ids=[path.name for path, _ in entries])


def assert_as_labelled(report, entry):
    assert report.outcome == ("wrong" if entry["verdict"] == "wrong" else "right"), report
    if entry["verdict"] == "wrong":
        assert errors(report) == [entry["mistake"]], report
    if entry["verdict"] == "noted":
        assert entry["mistake"] in notes(report), report


@specimens("manifest.json")
def test_a_specimen_gets_its_verdict_and_one_finding_with_or_without_its_layers_name(lab, path, entry):
    assert_as_labelled(lab.check(path, layer=entry["layer"]), entry)
    report = lab.check(path)
    assert [message.layer for message in report.messages] == [entry["layer"]]
    assert_as_labelled(report, entry)


@pytest.mark.slow
@specimens("manifest.json")
def test_a_verdict_holds_over_200_seeds(path, entry):
    exercise, files = Exercise(layer=entry["layer"]), Files.from_path(path)
    for seed in range(200):
        cases = judge.draw(exercise, seed)
        assert_as_labelled(Report(judge.assess(exercise, cases, attempt(files, exercise, cases))), entry)


@pytest.mark.slow
@specimens("*/manifest.json")
def test_a_file_in_a_further_style_gets_its_verdict(lab, path, entry):
    outside.package("torch")
    report = lab.check(path, layer=entry["layer"], stack=entry.get("stack") or ())
    assert report.outcome == ("wrong" if entry["verdict"] == "wrong" else "right"), report
