"""`lab.check`: the server draws cases, the learner's code runs here, and the server judges what it gave."""

import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from layerlab.calls.base import Calls
from layerlab.errors import InvalidInput
from layerlab.layers import Activation, Layer, LeakyReLU, Linear

if TYPE_CHECKING:
    from layerlab.feedback import Report
    from layerlab.harness.records import Attempt, Case
    from layerlab.harness.scope import Scope
    from layerlab.v1 import check_pb2, report_pb2

Stack = Sequence[int | str | Layer]


class CheckCalls(Calls):
    def check(
        self,
        *code: object,
        layer: str | Layer | Sequence[str] | None = None,
        entry: str = "",
        adapter: Callable[..., object] | Path | None = None,
        also: str | Sequence[str] = (),
        slope: float | None = None,
        stack: Stack = (),
        seed: int = 0,
        conventions: Mapping[str, str] | None = None,
        **stated: str,
    ) -> "Report":
        """Checks a learner's layers, and names their mistakes.

        code: classes, instances, functions or modules; or the paths of scripts and notebooks.
        layer: the layer to look for, under any name. Left out, every layer that the code names is checked.
        entry: the name of the class or function to check.
        adapter: a function that calls code which fits no convention, or a file that defines one named `adapter`.
        also: optional parts to add: "vector", "xavier", "param_count".
        slope: a leaky ReLU's slope below zero. Default 0.01.
        stack: a network's sizes and activations, as `[4, 5, "relu", 3]` or as layers.
        seed: the same seed draws the same cases.
        conventions: what to take as given and not probe for. Each may be a keyword too: `samples="columns"`.
        """
        from layerlab.feedback import Report
        from layerlab.harness.program import Program
        from layerlab.harness.run import attempt

        if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**64:
            raise InvalidInput(f"seed is a whole number from 0 to 2**64 - 1, not {seed!r:.40}.", "BAD_ARGUMENT")
        slope = layer.slope if isinstance(layer, LeakyReLU) and slope is None else slope
        common = _exercise(entry, adapter, also, slope, stack, {**(conventions or {}), **stated})
        layers = _names(layer or (["network"] if stack else []))
        if len(code) == 1 and isinstance(program := code[0], Program):
            if not layers:
                raise InvalidInput("Say which layer the program computes, as in layer='sigmoid'.", "BAD_ARGUMENT")
            return Report(*(self._check(exercise, seed, program.attempt) for exercise in _each(common, layers)))

        scope = _scope(list(_flattened(code)))
        live = adapter if callable(adapter) else None

        def run(exercise: "check_pb2.Exercise", cases: "list[Case]") -> "Attempt":
            return attempt(scope, exercise, cases, adapter=live)

        reports = [self._check(exercise, seed, run) for exercise in _each(common, layers or _found(scope, entry))]
        return Report(*reports or [_nothing_found(scope)])

    def _check(
        self, exercise: "check_pb2.Exercise", seed: int, run: "Callable[[check_pb2.Exercise, list[Case]], Attempt]"
    ) -> "report_pb2.Report":
        from layerlab.harness.records import Case
        from layerlab.v1 import check_pb2 as pb

        question = pb.DrawCasesRequest(exercise=exercise, seed=int(seed))
        drawn = self._connection.call("layerlab.v1.CheckService/DrawCases", question, pb.DrawCasesResponse)
        answer = pb.JudgeRequest(exercise=exercise, seed=int(seed))
        run(exercise, [Case.read(case) for case in drawn.cases]).write(answer.attempt)
        return self._connection.call("layerlab.v1.CheckService/Judge", answer, pb.JudgeResponse).report


def _exercise(
    entry: str, adapter: object, also: str | Sequence[str], slope: float | None, stack: Stack, stated: Mapping[str, str]
) -> "check_pb2.Exercise":
    """All but the layer. The server checks the values, and this only what it could not be sent."""
    from layerlab.harness.conventions import CONVENTIONS
    from layerlab.v1.check_pb2 import Exercise

    if unknown := [key for key in stated if key not in CONVENTIONS]:
        raise InvalidInput(
            f"check() has no argument or convention {unknown[0]!r}. The conventions are: {', '.join(CONVENTIONS)}.",
            "BAD_ARGUMENT",
        )
    if not (adapter is None or callable(adapter) or isinstance(adapter, Path)):
        raise InvalidInput(f"adapter is a function or a Path, not {adapter!r:.40}.", "BAD_ARGUMENT")
    try:
        return Exercise(
            entry=entry,
            conventions={key: str(value) for key, value in stated.items()},
            adapter=adapter.read_text(encoding="utf-8-sig") if isinstance(adapter, Path) else "",
            also=[also] if isinstance(also, str) else also,
            slope=slope,
            stack=_stack(stack),
        )
    except (OSError, UnicodeError) as failure:
        raise InvalidInput(f"The adapter's file cannot be read: {failure}", "BAD_ARGUMENT") from None
    except TypeError:
        raise InvalidInput(
            "entry is a name, also is a list of names, slope is a number, and stack is a list.", "BAD_ARGUMENT"
        ) from None


def _stack(stack: Stack) -> list[str]:
    words: list[str] = []
    width = None
    for item in stack.replace(",", " ").split() if isinstance(stack, str) else stack:
        if not isinstance(item, Linear):
            words.append(item.name if isinstance(item, Activation) else str(item))
            continue
        if width is None:
            words.insert(0, str(item.in_features))
        elif width != item.in_features:
            raise InvalidInput(f"{item} cannot follow a layer that has {width} outputs.", "SHAPE_MISMATCH")
        width = item.out_features
        words.append(str(width))
    return words


def _names(layer: object) -> list[str]:
    if isinstance(layer, list | tuple):
        return list(dict.fromkeys(name for item in layer for name in _names(item)))
    if isinstance(layer, Linear | Activation):
        return ["linear" if isinstance(layer, Linear) else layer.name]
    if isinstance(layer, str):
        return [layer.strip().lower().replace("-", "_").replace(" ", "_").replace("leakyrelu", "leaky_relu")]
    raise InvalidInput(f"layer is a name such as 'linear' or 'gelu', not {layer!r:.40}.", "BAD_ARGUMENT")


def _each(common: "check_pb2.Exercise", layers: Sequence[str]) -> "Iterator[check_pb2.Exercise]":
    for layer in layers:
        exercise = type(common)(layer=layer)
        exercise.MergeFrom(common)
        yield exercise


def _flattened(code: Sequence[object]) -> Iterator[object]:
    for item in code:
        if type(item) in (list, tuple):  # a named tuple of functions is a layer in itself
            yield from _flattened(item)  # type: ignore[arg-type]
        else:
            yield item


def _scope(code: list[object]) -> "Scope":
    from layerlab.harness.live import Live
    from layerlab.harness.source import Files

    if not code:
        raise InvalidInput("Give check() a class, an instance, functions, a module or a path.", "BAD_ARGUMENT")
    paths = [Path(item).expanduser() for item in code if isinstance(item, str | os.PathLike)]
    if not paths:
        return Live(*code)
    if len(paths) < len(code):
        raise InvalidInput(
            "Give check() either objects or paths, not both. A layer's name goes in layer='...'.", "BAD_ARGUMENT"
        )
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            raise InvalidInput(f"There is no file {str(path)!r:.200} (looking from {Path.cwd()}).", "FILE_NOT_FOUND")
    return Files.from_path(*paths)


def _found(scope: "Scope", entry: str) -> list[str]:
    from layerlab.harness.find import is_named
    from layerlab.harness.run import layers_in

    return [layer for layer in layers_in(scope) if not entry or is_named(entry, layer)]


def _nothing_found(scope: "Scope") -> "report_pb2.Report":
    from layerlab.harness.conventions import LAYERS
    from layerlab.harness.wording import error, say
    from layerlab.v1 import report_pb2 as pb

    findings = [finding for finding, _ in scope.problems]
    if scope.definitions:
        names = ", ".join(list(dict.fromkeys(definition.name for definition in scope.definitions))[:12])
        seen = say("The names here do not say which layer this is: {names}.", names=names)
        advice = say('Name it with layer="..." (or --layer): one of {layers}.', layers=", ".join(LAYERS))
        findings.append(error(seen, advice))
    elif not findings:
        findings.append(error(say("There is no class or function here to check. Was the file saved?")))
    return pb.Report(outcome=pb.OUTCOME_UNCHECKED, findings=findings)
