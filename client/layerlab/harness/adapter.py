"""For code that fits no convention, a function of the user's does the calling.

def adapter(code, x, weight, bias, grad_output):  # any of a case's arrays, by name; `code` is the learner's file
    return {"output": ..., "grad_input": ..., "grad_weight": ..., "grad_bias": ...}
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from layerlab.harness.calling.arguments import parameters
from layerlab.harness.calling.faults import FAILURES, fault
from layerlab.harness.calling.paths import as_array
from layerlab.harness.find import Functions
from layerlab.harness.records import Attempt, Case, Observation, Reading
from layerlab.harness.scope import Definition, LoadError, Scope
from layerlab.harness.source import Files
from layerlab.harness.wording import error, say
from layerlab.v1.check_pb2 import Exercise

Adapter = Callable[..., Any]
_FILE = "<adapter>.py"
_IN_ORDER = ("output", "grad_input", "grad_weight", "grad_bias")


def from_source(source: str) -> Any:
    files, wanted = Files({_FILE: source.encode()}), Definition("adapter", "function", _FILE)
    if wanted not in files.definitions:
        missing = error(say("The adapter has to define a function named adapter."))
        raise LoadError(files.problems[0][0] if files.problems else missing)
    return files.load(wanted)


def attempt(adapter: Adapter, scope: Scope, exercise: Exercise, cases: Sequence[Case]) -> Attempt:
    names, known = [parameter.name for parameter in parameters(adapter)], ["code", *cases[0].inputs]
    if unknown := [name for name in names if name not in known]:
        values = {"known": ", ".join(known), "unknown": ", ".join(unknown)}
        return Attempt(remarks=[error(say("An adapter can take {known}, but this one takes {unknown}.", **values))])
    code, seen = Functions(scope, scope.definitions), {}
    for case in cases:
        try:
            seen[case.name] = _observe(adapter, names, code, case)
        except FAILURES as failure:
            if isinstance(failure, AttributeError) and failure.obj is code:  # the learner has not defined it
                return Attempt(remarks=[finding for finding, _ in scope.problems])
            found = fault(failure)
            if len(found.frames) < 2 and case is cases[0]:
                values = {"kind": found.kind, "message": found.message}
                fact = say(
                    "The adapter could not call the code, so this is no verdict on it. {kind}: {message}", **values
                )
                return Attempt(remarks=[error(fact, frames=found.frames)])
            seen[case.name] = Observation(faults={"forward": found})
    return Attempt([Reading(dict(exercise.conventions), seen, "adapter")])


def _observe(adapter: Adapter, names: list[str], code: Functions, case: Case) -> Observation:
    for given in case.passes():
        returned = adapter(**{name: code if name == "code" else given[name] for name in names})
    if not isinstance(returned, dict):
        returned = dict(zip(_IN_ORDER, returned if isinstance(returned, tuple) else [returned], strict=False))
    results = {str(role): array for role, value in returned.items() if (array := as_array(value)) is not None}
    if not np.array_equal(given["x"], case.inputs["x"]):
        results["overwritten_x"] = given["x"].astype(float)
    return Observation(results)
