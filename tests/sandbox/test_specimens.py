"""The specimens, graded as a class, fare as they do in practice, but for the rulings that differ in an assignment."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from layerlab.harness import run
from layerlab.harness.source import Files
from layerlab.v1.assignment_pb2 import SourceFile
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import OUTCOME_RIGHT
from layerlab_server import judge
from sandbox.class_work import score, task

SPECIMENS = Path(__file__).parents[1] / "check/specimens"
SEED = 11


def practise(specimen):
    exercise = Exercise(layer=specimen["layer"])
    cases = judge.draw(exercise, SEED)
    return judge.assess(exercise, cases, run.attempt(Files.from_path(SPECIMENS / specimen["file"]), exercise, cases))


def verdict(report):
    return report.outcome, list(report.parts), [finding.mistake for finding in report.findings]


def test_marks_agree_with_practice(grader):
    def grade(specimen):
        files = [SourceFile(path=specimen["file"], content=(SPECIMENS / specimen["file"]).read_bytes())]
        return grader.grade([task(specimen["layer"])], files, SEED)[0]

    manifest = json.loads((SPECIMENS / "manifest.json").read_text())
    with ThreadPoolExecutor(3) as pool:
        marks = list(pool.map(grade, manifest))
    assert len(marks) == 80
    for specimen, mark in zip(manifest, marks, strict=True):
        practice = practise(specimen)
        conventions = practice.conventions
        stricter = conventions.get("samples") == "one" or conventions.get("reduction", "sum") != "sum"
        if practice.outcome == OUTCOME_RIGHT and stricter:
            assert score(mark) < 10, specimen
        elif not stricter:
            assert verdict(mark.report) == verdict(practice), specimen
        assert (score(mark) == 10) == (specimen["verdict"] != "wrong" and not stricter), specimen
