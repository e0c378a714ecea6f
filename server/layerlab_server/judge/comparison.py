"""One reading of a learner's code against one allowed answer: which results differ, and which mistake fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerlab.harness.records import UNCALLABLE, UNWRITTEN, Arrays, Case, Reading
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Fault
from layerlab_server.judge.kinds.kind import ORDINARY, Answer, Kind
from layerlab_server.judge.mistakes.catalogue import Clue, Implementation, Mistake

# Per unit of `Expected.scale`. A float64 result may have passed through float32, so it gets nearly as much.
_EPSILON = float(np.finfo(np.float32).eps)
_TOLERANCE = {"f": 16 * _EPSILON, "d": 8 * _EPSILON}
_FIT_STEPS = 5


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

    def explain(self) -> None:
        """Apart from the rest, since most readings are set aside for a right one without it."""
        for role, problem in self.problems.items():
            self._name(problem, "")
            if role != "output" and self._is_consequence(problem):
                problem.mistake, problem.consequence = None, True
        # When one line of backward crashes, the other gradients are lost with it.
        crash_is_named = any(p.mistake and self.fault(name, p.role) for p in self.problems.values() for name in p.cases)
        for problem in self.problems.values():
            problem.consequence |= problem.crashed and crash_is_named and not problem.mistake

    def _is_consequence(self, problem: Problem) -> bool:
        cause = self.problems.get("output")
        if cause and cause.mistake and problem.mistake and cause.mistake.id == problem.mistake.id:
            return False
        derived = self.conventions.get("gradients") == "autograd"
        return bool(cause and derived) or self.kind.is_consequence(self, problem.role)

    def under_stress(self, names: Sequence[str]) -> list[Problem]:
        """The problems, in further cases, of the results that are otherwise right."""
        found = []
        for name in names:
            self.answers[name] = self.kind.answer(self.cases[name].inputs, self.conventions)
            sound = [role for role in self.roles if role not in self.problems and role not in self.absent]
            for role in sound:
                if problem := self._problem(role, [name]):
                    found.append(self._name(problem, name))
                    if role == "output" or problem.crashed:
                        break
        return found

    def fault(self, name: str, role: str) -> Fault | None:
        seen = self.reading.observations.get(name)
        return seen.faults.get("forward" if role == "output" else "backward") if seen else None

    def _is_absent(self, name: str, role: str) -> bool:
        fault = self.fault(name, role)
        return role not in self.results[name] and (fault is None or fault.kind in (UNWRITTEN, UNCALLABLE))

    def _judged(self, role: str, names: Sequence[str]) -> list[str]:
        """Where forward failed, backward was never called."""
        return [
            name for name in names if role == "output" or "output" in self.results[name] or role in self.results[name]
        ]

    def _problem(self, role: str, names: Sequence[str]) -> Problem | None:
        wrong = [
            name for name in self._judged(role, names) if not self.matches(name, role, self.answers[name][role].value)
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

    def _name(self, problem: Problem, stress: str) -> Problem:
        for mistake in self.kind.suspects(self, problem.role):
            applies = stress.startswith(mistake.case) if stress and mistake.case else not stress and not mistake.case
            if (
                not applies
                or part_of(problem.role) not in mistake.roles
                or (mistake.layers and self.kind.layer not in mistake.layers)
            ):
                continue
            names = [stress] if stress else self.ordinary
            fits = self._fit(problem.role, mistake, names) if mistake.unknowns else [(None, ())]
            for way, constants in fits:
                ways = self._reproducing(problem.role, mistake.implementation, names, constants)
                if ways and (way is None or way in ways):
                    problem.mistake, problem.way, problem.constants = (
                        mistake,
                        min(ways) if way is None else way,
                        constants,
                    )
                    return problem
        return problem

    def reproduces(self, role: str, implementation: Implementation) -> bool:
        return bool(self._reproducing(role, implementation, self.ordinary, ()))

    def wrong_function(self, role: str) -> Callable[[Array, Clue], Array] | None:
        """What the learner's code computes for any x, if a mistake has shown that."""
        problem = self.problems[role]
        if (mistake := problem.mistake) is None:
            return None

        def at(x: Array, clue: Clue) -> Array:
            moved = replace(clue.but(x=x), role=role, k=problem.constants)
            return np.asarray(
                _predictions(mistake.implementation, replace(moved, right=moved.right_for()))[problem.way]
            )

        return at

    def _reproducing(
        self, role: str, implementation: Implementation, names: Sequence[str], constants: tuple[float, ...]
    ) -> set[int]:
        """The ways of being wrong that give the learner's numbers in every case, and fail wherever theirs crashed."""
        ways: set[int] | None = None
        crashes = []
        for name in self._judged(role, names):
            clue = self.clue(name, role, constants)
            predicted = _predictions(implementation, clue)
            if predicted and isinstance(predicted[0], bool):
                return {0} if predicted[0] else set()
            if role not in clue.results:
                crashes.append({way for way, value in enumerate(predicted) if value.shape == clue.right.shape})
                continue
            agreeing = {way for way, value in enumerate(predicted) if self._is_reproduced(name, role, value)}
            ways = agreeing if ways is None else ways & agreeing
            if not ways:
                return set()
        return (ways or set()).difference(*crashes)

    def _is_reproduced(self, name: str, role: str, value: Array) -> bool:
        seen, expected = self.results[name][role], self.answers[name][role]
        if seen.shape != value.shape:
            return False
        allowance = self._allowance(name, role)
        allowance = (
            np.where(expected.open, np.inf, allowance) if seen.shape == expected.value.shape else np.max(allowance)
        )
        near = np.abs(seen - value) <= allowance + _TOLERANCE["f"] * np.abs(value)
        return bool((near | (~np.isfinite(value) & ~np.isfinite(seen))).all())

    def _fit(self, role: str, mistake: Mistake, names: Sequence[str]) -> list[tuple[int | None, tuple[float, ...]]]:
        """For each way, the constants within the mistake's ranges that come closest, by Gauss-Newton."""
        name = next((n for n in names[1:] if self.wrong_entries(n, role) is not None), None)
        if name is None or not np.isfinite(seen := self.results[name][role]).all():
            return []
        low, high = np.array(mistake.unknowns, float).T
        usable = np.broadcast_to(~np.asarray(self.answers[name][role].open), seen.shape)

        def predict(constants: Array) -> Array:
            ways = _predictions(mistake.implementation, self.clue(name, role, tuple(constants)))
            return np.array([value[usable] for value in ways if value.shape == seen.shape])

        fitted: list[tuple[int | None, tuple[float, ...]]] = []
        for way in range(len(predict(low))):
            constants = (low + high) / 2
            for _ in range(_FIT_STEPS):
                value = predict(constants)[way]
                slopes = np.array([predict(constants + 1e-6 * unit)[way] - value for unit in np.eye(len(low))]).T / 1e-6
                if not np.isfinite(slopes).all():
                    break
                step = np.linalg.lstsq(slopes, seen[usable] - value, rcond=None)[0]
                constants, moved = np.clip(constants + np.nan_to_num(step), low, high), constants
                if np.abs(constants - moved).max() < 1e-8:
                    break
            fitted.append((way, tuple(constants)))
        return fitted


def _predictions(implementation: Implementation, clue: Clue) -> list[Any]:
    """None at all where the wrong implementation itself fails, as one with its axes mixed up does."""
    try:
        result = implementation(clue)
    except (ValueError, IndexError, KeyError):
        return []
    if isinstance(result, bool):
        return [result]
    return [np.asarray(value) for value in (result if isinstance(result, list) else [result])]
