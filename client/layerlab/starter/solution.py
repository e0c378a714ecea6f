"""Finds the exercises in an instructor's solution, and what must be stated for it to earn full marks."""

import inspect
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from layerlab.course.scorecard import Scorecard
from layerlab.course.work import read_work
from layerlab.harness.conventions import CONVENTIONS
from layerlab.harness.find import entries, is_named, layers_in
from layerlab.harness.names import layers_named, stage
from layerlab.harness.scope import Definition, LoadError
from layerlab.harness.source import Files
from layerlab.lab import Lab
from layerlab.starter.draft import Draft
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.gradebook_pb2 import Assignment
from layerlab.v1.report_pb2 import Report

_USUAL_SLOPES = (0.1, 0.2, 0.3, 0.05, 0.02, 0.001)


class Solution:
    def __init__(self, lab: Lab, path: Path) -> None:
        self._lab, self._path = lab, path
        self._files = Files({file.path: file.content for file in read_work([path])})
        self.layers = layers_in(self._files)
        self.has_network = any(is_named(definition.name, "network") for definition in self._files.definitions)

    def score(self, drafts: Sequence[Draft]) -> Scorecard:
        return self._lab.practice(Assignment(tasks=[draft.task for draft in drafts]), self._path)

    def draft(self, wanted: Exercise) -> Draft:
        """A stated convention shuts out other right answers, so only those that the solution needs are stated."""
        for exercise in _readings(wanted):
            slope = exercise.slope or None
            report = self._lab.check(self._path, layer=exercise.layer, slope=slope, stack=list(exercise.stack))
            if report.passed:
                break
        else:
            return Draft(wanted)
        [found] = report.messages
        seen = {key: value for key, value in found.conventions.items() if value in CONVENTIONS.get(key, ())}
        if not is_named(found.entry, exercise.layer):
            exercise.entry = found.entry
        draft = Draft(exercise, seen, self._skeleton(found))
        if not self._earns_all(draft):
            exercise.conventions.update(seen)
            for key, value in list(seen.items()):
                del exercise.conventions[key]
                if not self._earns_all(draft):
                    exercise.conventions[key] = value
                    del seen[key]
        return draft

    def _earns_all(self, draft: Draft) -> bool:
        card = self.score([draft])
        return card.score == card.max_score

    def _skeleton(self, report: Report) -> dict[str, str]:
        """Empty if the layer is no plain class or function, such as one that np.vectorize made."""
        [entry] = entries(self._files, report.layer, report.entry)
        names = {report.entry} | {
            name
            for name in entry.members
            if layers_named(name) == layers_named(report.entry) and stage(name) not in ("", "ignored")
        }
        own = [one for one in self._files.definitions if one.name in names and one.file == entry.definition.file]
        try:
            return {definition.name: self._emptied(definition) for definition in own}
        except (LoadError, TypeError, ValueError):
            return {}

    def _emptied(self, definition: Definition) -> str:
        """Built from the signatures alone, so that no line or docstring of the solution can come along."""
        value = self._files.load(definition)
        if not isinstance(value, type):
            return _stub(definition.name, value)
        members = {name: member for base in reversed(value.__mro__) for name, member in vars(base).items()}
        methods = [
            (f"@{type(member).__name__}\n" if hasattr(member, "__func__") else "") + _stub(name, function)
            for name, member in members.items()
            if inspect.isfunction(function := getattr(member, "__func__", member))
            and (name in ("__init__", "__call__") or not name.startswith("_"))
        ]
        return f"class {definition.name}:\n" + textwrap.indent("\n\n".join(methods) or "pass", "    ")


def _readings(wanted: Exercise) -> Iterator[Exercise]:
    """What a name may mean: `gelu` is often the approximation, and a leaky ReLU has many usual slopes."""
    yield Exercise(layer=wanted.layer, stack=wanted.stack)
    if wanted.layer == "gelu":
        yield Exercise(layer="gelu_tanh")
    if wanted.layer == "leaky_relu":
        yield from (Exercise(layer="leaky_relu", slope=slope) for slope in _USUAL_SLOPES)


def _stub(name: str, function: object) -> str:
    if not inspect.isfunction(function):
        raise TypeError(f"{name} is not a plain function")
    plain = [
        one.replace(annotation=one.empty, default=one.default if _is_literal(one.default) else None)
        for one in inspect.signature(function).parameters.values()
    ]
    return f"def {name}{inspect.Signature(plain)}:\n    raise NotImplementedError"


def _is_literal(default: object) -> bool:
    return default is inspect.Parameter.empty or type(default) in (bool, int, float, str)
