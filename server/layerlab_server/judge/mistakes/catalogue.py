"""How a mistake is written down, and what it is given to work with."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from layerlab.v1.check_pb2 import Fault
from layerlab.v1.report_pb2 import Text

Array = NDArray[np.float64]
Arrays = dict[str, Array]


@dataclass
class Clue:
    """One case. Samples are in rows and a weight is (out, in), whatever the learner's layout."""

    kind: Any
    conventions: Mapping[str, str]
    inputs: Arrays
    results: Arrays  # the learner's
    fault: Fault | None
    role: str  # the result to reproduce
    right: Array  # its right value
    cases: Mapping[str, tuple[Arrays, Arrays]]  # every case's inputs and results, by its name
    k: tuple[float, ...] = ()  # a mistake's unknown constants, while they are fitted

    @property
    def x(self) -> Array:
        return self.inputs["x"]

    @property
    def g(self) -> Array:
        return self.inputs["grad_output"]

    @property
    def batch(self) -> int:
        return len(self.x)

    @property
    def own(self) -> Array:
        """The learner's output, right or not, which their backward may build on."""
        return self.results["output"]

    def right_for(self, **changed: Array) -> Array:
        """The right value if some inputs were other than they are."""
        value: Array = self.kind.answer(self.inputs | changed, self.conventions)[self.role].value
        return value

    def but(self, **changed: Array) -> "Clue":
        return replace(self, inputs=self.inputs | changed)


# It gives the wrong result, or a list of ways to get it wrong; or, for a behaviour, whether the learner's code shows it.
Implementation = Callable[[Clue], Any]


@dataclass(frozen=True)
class Mistake:
    id: str
    sentence: Text
    implementation: Implementation
    roles: tuple[str, ...]
    layers: tuple[str, ...] = ()
    case: str | tuple[str, ...] = ""  # how the names start of the further cases that show it; "" for the ordinary ones
    unknowns: tuple[tuple[float, float], ...] = ()  # the range of each of `Clue.k`
    passes: bool = False  # it earns only a note
    for_marks: Text | None = None  # in place of a sentence that advises an option, which a student cannot set

    def applies(self, layer: str, part: str, further: str) -> bool:
        """`further` is the name of a case, or "" for the ordinary ones."""
        shows = further.startswith(self.case) if self.case else not further
        return shows and part in self.roles and (not self.layers or layer in self.layers)


class Catalogue:
    """A decorator that collects mistakes. They are tried in the order written, and those of `shared` last."""

    def __init__(self, *shared: "Catalogue") -> None:
        self._shared, self._own = shared, list[Mistake]()

    def __iter__(self) -> Iterator[Mistake]:
        yield from self._own
        for catalogue in self._shared:
            yield from catalogue

    def sentence(self, id: str) -> Text:
        return next(mistake.sentence for mistake in self if mistake.id == id)

    def __call__(
        self, id: str, roles: str, sentence: Text | None = None, layers: str = "", **details: Any
    ) -> Callable[[Implementation], Implementation]:
        """With no sentence, it is one more way to make an earlier mistake."""
        sentence = sentence or self.sentence(id)

        def add(implementation: Implementation) -> Implementation:
            self._own.append(
                Mistake(id, sentence, implementation, tuple(roles.split()), tuple(layers.split()), **details)
            )
            return implementation

        return add
