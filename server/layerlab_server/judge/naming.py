"""Which mistake fits a problem? One that reproduces the learner's numbers, or their behaviour, in every case."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from layerlab.tensors import Array
from layerlab_server.judge.comparison import Comparison, Problem, part_of
from layerlab_server.judge.mistakes.catalogue import Clue, Implementation, Mistake

_FIT_STEPS = 5

Constants = tuple[float, ...]


def explain(comparison: Comparison) -> None:
    """Gives each problem its mistake, or marks it as the consequence of another."""
    problems = comparison.problems.values()
    for problem in problems:
        name_mistake(comparison, problem)
        if problem.role != "output" and _is_consequence(comparison, problem):
            problem.mistake, problem.consequence = None, True
    # When one line of backward crashes, the other gradients are lost with it.
    crash_is_named = any(p.mistake and comparison.fault(name, p.role) for p in problems for name in p.cases)
    for problem in problems:
        problem.consequence |= problem.crashed and crash_is_named and not problem.mistake


def _is_consequence(comparison: Comparison, problem: Problem) -> bool:
    cause = comparison.problems.get("output")
    if cause and cause.mistake and problem.mistake and cause.mistake.id == problem.mistake.id:
        return False
    derived = comparison.conventions.get("gradients") == "autograd"
    return bool(cause and derived) or comparison.kind.is_consequence(comparison, problem.role)


def name_mistake(comparison: Comparison, problem: Problem, further: str = "") -> None:
    """Fills in the first mistake that fits the ordinary cases, or else the one `further` case."""
    role, kind = problem.role, comparison.kind
    part, names = part_of(role), [further] if further else comparison.ordinary
    for mistake in kind.suspects(comparison, role):
        if not mistake.applies(kind.layer, part, further):
            continue
        for way, constants in _fit(comparison, role, mistake, names) if mistake.unknowns else [(None, ())]:
            ways = _reproducing(comparison, role, mistake.implementation, names, constants)
            if ways and (way is None or way in ways):
                problem.mistake, problem.constants = mistake, constants
                problem.way = min(ways) if way is None else way
                return


def reproduces(comparison: Comparison, role: str, implementation: Implementation) -> bool:
    return bool(_reproducing(comparison, role, implementation, comparison.ordinary, ()))


def wrong_function(problem: Problem) -> Callable[[Array, Clue], Array] | None:
    """What the learner's code computes for any x, if a mistake has shown that."""
    if (mistake := problem.mistake) is None:
        return None

    def at(x: Array, clue: Clue) -> Array:
        moved = replace(clue.but(x=x), role=problem.role, k=problem.constants)
        return np.asarray(_predictions(mistake.implementation, replace(moved, right=moved.right_for()))[problem.way])

    return at


def _reproducing(
    comparison: Comparison, role: str, implementation: Implementation, names: Sequence[str], constants: Constants
) -> set[int]:
    """The ways of being wrong that give the learner's numbers in every case, and fail wherever theirs crashed."""
    ways: set[int] | None = None
    crashes = []
    for name in comparison.judged(role, names):
        clue = comparison.clue(name, role, constants)
        predicted = _predictions(implementation, clue)
        if predicted and isinstance(predicted[0], bool):
            return {0} if predicted[0] else set()
        if role not in clue.results:
            crashes.append({way for way, value in enumerate(predicted) if value.shape == clue.right.shape})
            continue
        agreeing = {way for way, value in enumerate(predicted) if comparison.is_reproduced(name, role, value)}
        ways = agreeing if ways is None else ways & agreeing
        if not ways:
            return set()
    return (ways or set()).difference(*crashes)


def _fit(
    comparison: Comparison, role: str, mistake: Mistake, names: Sequence[str]
) -> list[tuple[int | None, Constants]]:
    """For each way, the constants within the mistake's ranges that come closest, by Gauss-Newton."""
    name = next((n for n in names[1:] if comparison.wrong_entries(n, role) is not None), None)
    if name is None or not np.isfinite(seen := comparison.results[name][role]).all():
        return []
    low, high = np.array(mistake.unknowns, float).T
    usable = np.broadcast_to(~np.asarray(comparison.answers[name][role].open), seen.shape)

    def predict(constants: Array) -> Array:
        ways = _predictions(mistake.implementation, comparison.clue(name, role, tuple(constants)))
        return np.array([value[usable] for value in ways if value.shape == seen.shape])

    fitted: list[tuple[int | None, Constants]] = []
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
