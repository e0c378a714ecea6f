"""Of the ways to read a learner's code, the one that stands for every case and part."""

from collections.abc import Sequence

from layerlab.harness.conventions import agree
from layerlab.harness.records import Attempt, Case, Reading
from layerlab_server.judge.comparison import Comparison, part_of
from layerlab_server.judge.kinds.kind import Kind
from layerlab_server.judge.naming import explain

_MAX_EXPLAINED = 8  # of batch readings, and of single ones: an attempt cannot keep the judge busy for long


def best_reading(kind: Kind, cases: Sequence[Case], attempt: Attempt) -> Comparison | None:
    readings = [reading for reading in attempt.readings if agree(reading.conventions, kind.stated)]
    comparisons = []
    for reading in readings:
        variants = []
        for variant in kind.variants(reading):
            comparison = Comparison(kind, cases, reading, variant)
            if _is_right(comparison) and not _is_single(comparison):
                return _wrong_in_other_branch(comparison, readings, variant) or comparison
            variants.append(comparison)
        # Naming mistakes is the slow step. Of many variants, only the closest are worth it.
        fewest = min((len(comparison.problems) for comparison in variants), default=0)
        comparisons += [c for c in variants if len(c.problems) <= fewest + (len(variants) < 3)]

    batches, singles = ([c for c in comparisons if _is_single(c) == single] for single in (False, True))
    has_batch_output = any(c.has_output for c in batches)
    if has_batch_output:
        batches = [c for c in batches if c.has_output]
        singles = [] if any(map(_is_whole, batches)) else singles
    if any(map(_is_right, singles)):  # a crash on a batch, with no wrong number, is what such code does
        batches = [c for c in batches if not c.problems or not all(p.crashed for p in c.problems.values())]
    batches, singles = (sorted(some, key=_faults)[:_MAX_EXPLAINED] for some in (batches, singles))
    for comparison in batches + singles:
        explain(comparison)
        if _is_settled(comparison):
            return comparison
    if has_batch_output and batches:
        singles = [c for c in singles if all(problem.explained for problem in c.problems.values())]
    strict = any(not c.reading.guessed and "output" in c.results["batch"] for c in comparisons)
    return min(
        (c for c in batches + singles if not c.reading.guessed or _resembles(c, strict)), key=_rank, default=None
    )


def _wrong_in_other_branch(right: Comparison, readings: list[Reading], variant: dict[str, str]) -> Comparison | None:
    """Code whose value is right for both forms of target means to take both, so its gradient is held to both."""
    own = right.reading.conventions
    for reading in readings if "target" in own and not right.kind.exercise.stack else ():
        if reading is not right.reading and reading.conventions | {"target": own["target"]} == own:
            other = Comparison(right.kind, list(right.cases.values()), reading, variant)
            if other.problems and _is_whole(other):
                explain(other)
                return other
    return None


def _is_single(comparison: Comparison) -> bool:
    return comparison.conventions.get("samples") == "one"


def _faults(comparison: Comparison) -> tuple[bool, int]:
    return comparison.reading.guessed, len(comparison.problems) + len(comparison.absent)


def _is_right(comparison: Comparison) -> bool:
    return not comparison.problems and not comparison.absent


def _is_whole(comparison: Comparison) -> bool:
    """Whether it gets through every case with the right output, and gradients of the right shapes."""
    results = (comparison.wrong_entries(name, role) for name in comparison.ordinary for role in comparison.roles)
    return comparison.has_output and all(entries is not None for entries in results)


def _is_settled(comparison: Comparison) -> bool:
    """One named mistake accounts for all that is wrong on a batch, so no reading with more faults ranks higher."""
    problems = comparison.problems.values()
    if comparison.reading.guessed or comparison.absent or _is_single(comparison):
        return False
    return all(p.explained for p in problems) and len({p.mistake.id for p in problems if p.mistake}) == 1


def _resembles(comparison: Comparison, strict: bool) -> bool:
    """To stand in for code that has the layer's name, a guess needs the right output."""
    problem = comparison.problems.get("output")
    return comparison.has_output or (problem is not None and problem.explained and not strict)


def _rank(comparison: Comparison) -> tuple[int, ...]:
    """Least unexplained first. One named mistake on batches beats being right on single samples."""
    problems = comparison.problems.values()
    unexplained = len({part_of(problem.role) for problem in problems if not problem.explained})
    named = len({problem.mistake.id for problem in problems if problem.mistake})
    absent = len({part_of(role) for role in comparison.absent})
    lost = not _resembles(comparison, strict=False)
    return lost, unexplained + absent, unexplained, max(named, 1), _is_single(comparison), named, len(problems)
