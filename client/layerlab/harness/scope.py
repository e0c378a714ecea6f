"""What the harness searches for a layer: a learner's files, or their live objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from layerlab.v1.report_pb2 import Finding


@dataclass(frozen=True)
class Definition:
    """A top-level name that might be a layer, or a part of one."""

    name: str
    kind: Literal["class", "function", "value"]  # a value is assigned: `relu = np.vectorize(...)`, `act = Tanh()`
    file: str = ""
    members: frozenset[str] = frozenset()  # a class's own methods, those attached later included


class LoadError(Exception):
    """A definition cannot be had, for a reason that is no verdict on the layer."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


class Scope(Protocol):
    @property
    def definitions(self) -> Sequence[Definition]:
        """Each name once for each file, in the order written. The preferred file comes first."""

    @property
    def problems(self) -> Sequence[tuple[Finding, frozenset[str]]]:
        """What could not be read, each with the names that the unreadable text seems to define."""

    def load(self, definition: Definition) -> object:
        """Run what the definition depends on, once, and return its value. Raises `LoadError`."""

    def libraries(self, definition: Definition) -> frozenset[str]:
        """The dotted names that it uses from installed packages, directly or through its helpers."""
