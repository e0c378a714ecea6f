"""One reading of a learner's code against one allowed answer: which results differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from layerlab.harness.records import UNCALLABLE, UNWRITTEN, Arrays, Case, Reading
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Fault
from layerlab_server.judge.kinds.kind import ORDINARY, Answer, Kind
from layerlab_server.judge.mistakes.catalogue import Clue, Mistake

# Per unit of `Expected.scale`. A float64 result may have passed through float32, so it gets nearly as much.
_EPSILON = float(np.finfo(np.float32).eps)
_TOLERANCE = {"f": 16 * _EPSILON, "d": 8 * _EPSILON}


def part_of(role: str) -> str:
    return role.rstrip("0123456789")


@dataclass
class Problem:
    """A result that is wrong in some cases, or could not be had in them."""

    role: str
    cases: list[str]
    crashed: bool  # in every one of them, so no wrong number was seen
    mistake: Mistake | None = None
    way: int = 0  # which of the mistake's implementations fits, and with which constants
    constants: tuple[float, ...] = ()
    consequence: bool = False  # of another problem, which the learner is told about instead

    @property
    def explained(self) -> bool:
        return self.mistake is not None or self.consequence


class Comparison:
    def __init__(self, kind: Kind, cases: Sequence[Case], reading: Reading, variant: dict[str, str]) -> None:
        self.kind, self.reading = kind, reading
        self.conventions = reading.conventions | variant
        self.cases = {case.name: case for case in cases}
        self.results: dict[str, Arrays] = {case.name: {} for case in cases} | kind.results(reading, cases)
        self._seen = {case.name: (case.inputs, self.results[case.name]) for case in cases}
        self.ordinary = [name for name in ORDINARY if name in self.cases]
        self.answers: dict[str, Answer] = {
            name: kind.answer(self.cases[name].inputs, self.conventions) for name in self.ordinary
        }
        parts = set(kind.parts()) - kind.waived(reading)
        self.roles = [role for role in self.answers["batch"] if part_of(role) in parts]

        written = {part_of(role) for role in self.roles for name in self.ordinary if not self._is_absent(name, role)}
        self.absent = [role for role in self.roles if part_of(role) not in written]
        self.problems: dict[str, Problem] = {}
        for role in self.roles:
            if role not in self.absent and (problem := self._problem(role, self.ordinary)):
                self.problems[role] = problem

    @property
    def has_output(self) -> bool:
        """Whether the output is there, and right."""
        return "output" not in self.problems and "output" not in self.absent

    def problems_in(self, name: str) -> Iterator[Problem]:
        """In a further case, of the results that are otherwise right."""
        self.answers[name] = self.kind.answer(self.cases[name].inputs, self.conventions)
        for role in self.roles:
            if role not in self.problems and role not in self.absent and (problem := self._problem(role, [name])):
                yield problem
                if role == "output" or problem.crashed:
                    return

    def fault(self, name: str, role: str) -> Fault | None:
        seen = self.reading.observations.get(name)
        return seen.faults.get("forward" if role == "output" else "backward") if seen else None

    def _is_absent(self, name: str, role: str) -> bool:
        fault = self.fault(name, role)
        return role not in self.results[name] and (fault is None or fault.kind in (UNWRITTEN, UNCALLABLE))

    def judged(self, role: str, names: Sequence[str]) -> list[str]:
        """Where forward failed, backward was never called."""
        return [
            name for name in names if role == "output" or "output" in self.results[name] or role in self.results[name]
        ]

    def _problem(self, role: str, names: Sequence[str]) -> Problem | None:
        wrong = [
            name for name in self.judged(role, names) if not self.matches(name, role, self.answers[name][role].value)
        ]
        return Problem(role, wrong, all(role not in self.results[name] for name in wrong)) if wrong else None

    def _allowance(self, name: str, role: str) -> Array | float:
        expected, results = self.answers[name][role], self.results[name]
        dtype = results[role].dtype.char
        # A gradient read off a float32 update has the rounding of the weight, magnified by a small rate.
        read_off = 2 * _EPSILON / results["rate"] if "rate" in results and dtype == "f" and role != "output" else 0
        return _TOLERANCE[dtype] * expected.scale + (expected.slack + read_off)

    def matches(self, name: str, role: str, value: Array) -> bool:
        seen = self.results[name].get(role)
        return (
            seen is not None
            and seen.shape == value.shape
            and bool((np.abs(seen - value) <= self._allowance(name, role)).all())
        )

    def wrong_entries(self, name: str, role: str) -> Array | None:
        """None unless there is a result of the right shape."""
        seen, expected = self.results[name].get(role), self.answers[name][role].value
        if seen is None or seen.shape != expected.shape:
            return None
        return np.asarray(~(np.abs(seen - expected) <= self._allowance(name, role)))

    def clue(self, name: str, role: str, constants: tuple[float, ...] = ()) -> Clue:
        right, fault = self.answers[name][role].value, self.fault(name, role)
        return Clue(self.kind, self.conventions, *self._seen[name], fault, role, right, self._seen, constants)

    def is_reproduced(self, name: str, role: str, value: Array) -> bool:
        """Looser than `matches`: a wrong value may be far larger than the right one, or not finite."""
        seen, expected = self.results[name][role], self.answers[name][role]
        if seen.shape != value.shape:
            return False
        allowance = self._allowance(name, role)
        allowance = (
            np.where(expected.open, np.inf, allowance) if seen.shape == expected.value.shape else np.max(allowance)
        )
        near = np.abs(seen - value) <= allowance + _TOLERANCE["f"] * np.abs(value)
        return bool((near | (~np.isfinite(value) & ~np.isfinite(seen))).all())
