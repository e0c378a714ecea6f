"""A problem in words: first what was seen, then the mistake that fits or, failing that, what the difference is like."""

import numpy as np

from layerlab.harness.wording import error, note, say
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Fault
from layerlab.v1.report_pb2 import Finding, Text
from layerlab_server.judge.comparison import Comparison, Problem
from layerlab_server.judge.numbers import apart, as_learners, listed, short

_MAX_TEXT = 400
_MAX_FRAMES = 6
_CIRCUMSTANCES = {
    "large": say("This happens only with large inputs."),
    "integers": say("This happens only when the input is an array of integers."),
    "again": say("This happens only when the layer has been used before."),
    "twin": say("This happens only when a second instance is used between forward and backward."),
    "vector": say("This happens only when the input is a single vector."),
}


def describe(comparison: Comparison, problem: Problem, part: str) -> Finding:
    role, mistake = problem.role, problem.mistake
    name = problem.cases[0]
    fault = comparison.fault(name, role)
    sentences = _crash(comparison, name, role, fault) if fault else _fact(comparison, name, role)
    sentences += comparison.kind.locate(comparison, role) if name in comparison.ordinary else []
    if mistake:
        sentences.append((comparison.kind.exercise.for_marks and mistake.for_marks) or mistake.sentence)
    elif name not in comparison.ordinary:
        sentences.append(_CIRCUMSTANCES[name.partition("_")[0]])
    elif not fault:
        sentences += _difference(comparison, problem)
    make = note if mistake and mistake.passes else error
    return make(
        *sentences,
        part=part,
        mistake=mistake.id if mistake else "",
        frames=fault.frames[-_MAX_FRAMES:] if fault else (),
    )


def _crash(comparison: Comparison, name: str, role: str, fault: Fault) -> list[Text]:
    x = comparison.cases[name].inputs["x"]
    values = {"kind": fault.kind[:_MAX_TEXT], "message": fault.message[:_MAX_TEXT]}
    sentences = [
        say("forward raised {kind}: {message}", **values)
        if role == "output"
        else say("backward raised {kind}: {message}", **values)
    ]
    if fault.shapes:
        sentences.append(say("The shapes on that line: {shapes}.", shapes=fault.shapes[:_MAX_TEXT]))
    if name.startswith("large"):
        sentences.append(say("The inputs were {x}.", x=listed(x.ravel())))
    elif not fault.shapes and comparison.conventions.get("samples") in ("rows", "columns"):
        sentences.append(
            say("The input had the shape {shape}.", shape=as_learners("x", x.shape, comparison.conventions))
        )
    return sentences


def _fact(comparison: Comparison, name: str, role: str) -> list[Text]:
    seen, expected = comparison.results[name].get(role), comparison.answers[name][role].value
    conventions = comparison.conventions
    if seen is None:
        return [say("{role} is not computed.", role=role)]
    wrong = comparison.wrong_entries(name, role)
    if wrong is None:
        shapes = (as_learners(role, array.shape, conventions) for array in (seen, expected))
        return [
            say(
                "{role} has the shape {actual}, expected {expected}.",
                role=role,
                actual=next(shapes),
                expected=next(shapes),
            )
        ]
    gap = np.where(wrong, np.nan_to_num(np.abs(seen - expected), nan=np.inf), -1)
    index = tuple(int(i) for i in np.unravel_index(gap.argmax(), gap.shape))
    return comparison.kind.fact(
        role, index, comparison.cases[name].inputs, *apart(seen[index], expected[index]), conventions
    )


def _difference(comparison: Comparison, problem: Problem) -> list[Text]:
    """Only what holds in every case that gave numbers."""
    role = problem.role
    pairs = [
        (comparison.results[name][role], comparison.answers[name][role].value)
        for name in comparison.ordinary
        if role in comparison.results[name]
    ]
    if all(seen.shape == right.T.shape and _close(seen, right.T) for seen, right in pairs):
        return [say("The numbers are right, but transposed.")]
    if any(seen.shape != right.shape for seen, right in pairs):
        return []
    seen, right = (np.concatenate([array.ravel() for array in arrays]) for arrays in zip(*pairs, strict=True))
    if not np.isfinite(seen).all():
        return [
            say(
                "Some values are NaN or infinite. Look for a division by zero, or a root or logarithm of a negative number."
            )
        ]
    if not seen.any():
        return [say("Every entry is zero.")]
    factor, offset = np.median(seen[right != 0] / right[right != 0]), np.median(seen - right)
    if _close(seen, -right):
        return [say("Every entry has the wrong sign.")]
    if abs(factor - 1) > 1e-3 and _close(seen, factor * right):
        return [say("Every entry is {factor} times the right value.", factor=short(factor))]
    if abs(offset) > 1e-3 and _close(seen, right + offset):
        return [say("Every entry is off by {offset}.", offset=short(offset))]
    if _close(seen, right, 1e-2):
        return [say("The values are close, but further off than rounding explains.")]
    return []


def _close(a: Array, b: Array, tolerance: float = 1e-4) -> bool:
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance))
