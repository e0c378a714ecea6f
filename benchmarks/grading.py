"""`layerlab grade` on a class, against nbgrader and Otter on a sample of the same notebooks."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from benchmarks.classroom import POINTS, Expected, write_class
from benchmarks.figures import ratio, table, timed
from benchmarks.peers import Contender, python_of, started

CLASS = 1000
SAMPLE = 3  # notebooks for one process of a peer, in one round
ROUNDS = 3
COMMAND = Path(sys.executable).with_name("layerlab")

_FLOOR = "Floor: a bare fork, on every core"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}


def run() -> None:
    cores = os.cpu_count() or 1
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        alike, varied = Path(scratch, "alike"), Path(scratch, "varied")
        classes = {alike: write_class(alike, CLASS, messy=0, one_style=True), varied: write_class(varied, CLASS)}
        notebooks = sorted((alike / "submissions").iterdir())
        unseen = iter(notebooks)

        def one_a_core(python: Path | str, *command: str) -> list[Contender]:
            return [stack.enter_context(started(python, *command, env=_ONE_THREAD)) for _ in range(cores)]

        def sample(processes: Sequence[Contender], size: int = SAMPLE) -> float:
            return _each(processes, [next(unseen) for _ in range(size * len(processes))], classes[alike])

        peers = {name: one_a_core(python_of("graders"), "graders", name) for name in ("nbgrader", "Otter")}
        forks = one_a_core(sys.executable, "fork")
        for processes in peers.values():
            sample(processes, 1)  # a first notebook is slower

        times = defaultdict(list)
        for turn in range(ROUNDS):
            for name, folder in {"layerlab": alike, "layerlab, on any style and 5% messy": varied}.items():
                times[name].append(grade(folder, folder / f"out{turn}", classes[folder]) / CLASS)
            for name, processes in peers.items():
                times[name].append(sample(processes[:1]))
                times[f"{name}, one copy a core"].append(sample(processes))
            times[_FLOOR].append(_each(forks, notebooks, {}))
    rows = [[name, timed(own), ratio(own, times["layerlab"]), ratio(own, times[_FLOOR])] for name, own in times.items()]
    table(["Grader", "For each submission", "÷ layerlab", "÷ floor"], rows)


def grade(folder: Path, out: Path, expected: Mapping[str, Expected]) -> float:
    """The seconds that the whole command takes. Raises unless everybody got their score and their feedback."""
    start = time.perf_counter()
    command = [COMMAND, "grade", folder / "hw1.toml", folder / "submissions", "--out", out]
    subprocess.run(command, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    for student, right in expected.items():
        assert rows[student]["status"] == right.status, rows[student]
        assert all(abs(float(rows[student][name]) - score) < 0.006 for name, score in right.scores.items()), student
    assert len(list((out / "feedback").iterdir())) >= sum(right.status != "missing" for right in expected.values())
    return seconds


def _each(processes: Sequence[Contender], notebooks: Sequence[Path], expected: Mapping[str, Expected]) -> float:
    """The seconds for each notebook, when the processes share them. Raises if one is graded wrongly."""
    shares = [notebooks[first :: len(processes)] for first in range(len(processes))]
    start = time.perf_counter()
    for process, share in zip(processes, shares, strict=True):
        process.send(*map(str, share))
    answers = [process.receive() for process in processes]
    seconds = time.perf_counter() - start
    for share, answer in zip(shares, answers, strict=True) if expected else ():
        for path, passed in zip(share, answer, strict=True):
            assert passed == [name for name, score in expected[path.stem].scores.items() if score == POINTS[name]], path
    return seconds / len(notebooks)
