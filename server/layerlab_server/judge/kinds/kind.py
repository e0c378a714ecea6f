"""What the judge asks of a kind of exercise."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from layerlab.harness.records import Arrays, Case, Reading
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import Curve, Finding, Text
from layerlab_server.judge.mistakes.catalogue import Catalogue

if TYPE_CHECKING:
    from layerlab_server.judge.comparison import Comparison

# The cases that decide the output and the gradients. Every other case belongs to robustness, or to an extra part.
ORDINARY = ("small", "batch", "square")

Conventions = Mapping[str, str]
Index = tuple[int, ...]


class Expected(NamedTuple):
    value: Array
    scale: Array | float  # the size of the sums behind it, which rounding errors are proportional to
    slack: Array | float = 0.0  # what a ruling allows besides
    open: Array | bool = False  # where a ruling leaves the value open, as at a kink


Answer = dict[str, Expected]


class Kind:
    gradients: tuple[str, ...] = ("grad_input",)
    extras: tuple[str, ...] = ()
    statable: tuple[str, ...] = ("samples", "data", "gradients", "build", "forward", "backward")
    mistakes: Catalogue

    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self.layer, self.stated = exercise, exercise.layer, dict(exercise.conventions)

    def parts(self) -> list[str]:
        gradients = () if self.stated.get("gradients") == "none" else self.gradients
        return ["output", *gradients, "robustness", *dict.fromkeys(self.exercise.also)]

    def draw(self, rng: np.random.Generator) -> list[Case]:
        raise NotImplementedError

    def variants(self, reading: Reading) -> list[dict[str, str]]:
        """The conventions that only the numbers can show, such as a sum or a mean. The usual one is first."""
        return [{}]

    def answer(self, inputs: Arrays, conventions: Conventions) -> Answer:
        raise NotImplementedError

    def waived(self, reading: Reading) -> set[str]:
        """The parts that do not apply under this reading."""
        return set()

    def results(self, reading: Reading, cases: Sequence[Case]) -> dict[str, Arrays]:
        """For each case, the learner's results under the names that `answer` uses."""
        return {case.name: dict(seen.results) for case in cases if (seen := reading.observations.get(case.name))}

    def fact(
        self, role: str, index: Index, inputs: Arrays, actual: str, expected: str, conventions: Conventions
    ) -> list[Text]:
        """One wrong number, with what it takes to work it out by hand."""
        raise NotImplementedError

    def suspects(self, comparison: "Comparison", role: str) -> Catalogue:
        return self.mistakes

    def is_consequence(self, comparison: "Comparison", role: str) -> bool:
        """Whether a wrong gradient only follows from another problem, which the learner is told about instead."""
        return False

    def doubt(self, comparison: "Comparison") -> Finding | None:
        """Why there is no verdict: a mistake gives these numbers, but so does right code that is called otherwise."""
        return None

    def locate(self, comparison: "Comparison", role: str) -> list[Text]:
        """Where the difference starts."""
        return []

    def curves(self, comparison: "Comparison") -> list[Curve]:
        return []


def uniform(rng: np.random.Generator, low: float, high: float, *shape: int) -> Array:
    """Every value is exact in float32, so code that converts loses nothing."""
    return rng.uniform(low, high, shape).astype(np.float32).astype(float)


def signed(rng: np.random.Generator, low: float, high: float, *shape: int) -> Array:
    """Of either sign and never near 0, so that no missing term can hide."""
    drawn = rng.uniform(low - high, high - low, shape)
    return (drawn + np.copysign(low, drawn)).astype(np.float32).astype(float)


def by_hand(rng: np.random.Generator, choices: Sequence[float], *shape: int) -> Array:
    return np.array(choices, float)[rng.integers(len(choices), size=shape)]


def with_history(rng: np.random.Generator, inputs: Arrays) -> list[Case]:
    """The cases in which the layer has already been used, and in which a second instance is used meanwhile."""
    other = signed(rng, 0.25, 2, *inputs["x"].shape)
    other = np.copysign(other, -inputs["x"])  # every sign differs, so that a stale mask shows
    earlier = {"earlier_x": other, "earlier_grad_output": -inputs["grad_output"][::-1] * 0.75}
    return [Case("again", inputs | earlier), Case("twin", inputs | {"other_x": other})]
