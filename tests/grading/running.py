"""Runs `layerlab grade` as a user does, and reads what it wrote."""

import csv
import subprocess
import sys

import pytest

needs_sandbox = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def command(assignment, source, out, *options):
    program = [sys.executable, "-c", "from layerlab.cli import main; main()"]
    return [*program, "grade", *map(str, (assignment, source, "--out", out, *options))]


def grade(*arguments, code=0, env=None):
    done = subprocess.run(command(*arguments), capture_output=True, encoding="utf-8", errors="replace", env=env)
    assert done.returncode == code, done.stderr
    return done


def rows(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def misgraded(out, expected):
    """The students of a generated class whose row is not what they deserve."""
    found = rows(out)
    assert found.keys() == expected.keys()

    def is_right(row, deserved):
        total = pytest.approx(sum(deserved.scores.values())) if deserved.status == "graded" else None
        return (
            row["status"] == deserved.status
            and (float(row["score"]) if row["score"] else None) == total
            and all(row[layer] == f"{score:g}" for layer, score in deserved.scores.items())
        )

    return {name: (row, expected[name]) for name, row in found.items() if not is_right(row, expected[name])}
