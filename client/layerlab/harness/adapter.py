"""For code that fits no convention, a function of the user's does the calling.

def adapter(x, weight, bias, grad_output):      # any of a case's arrays, by name; `code` is the learner's file
    return {"output": ..., "grad_input": ..., "grad_weight": ..., "grad_bias": ...}
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from layerlab.harness.calling.arguments import parameters
from layerlab.harness.calling.faults import FAILURES, fault
from layerlab.harness.calling.state import as_array
from layerlab.harness.find import Functions
from layerlab.harness.records import Attempt, Case, Observation, Reading
from layerlab.harness.scope import Definition, Scope
from layerlab.harness.source import Files
from layerlab.harness.wording import error, say

Adapter = Callable[..., Any]


def from_source(source: str) -> Any:
    return Files({"adapter.py": source.encode()}).load(Definition("adapter", "function", "adapter.py"))


def attempt(adapter: Adapter, scope: Scope, cases: Sequence[Case], stated: Mapping[str, str]) -> Attempt:
    names = [parameter.name for parameter in parameters(adapter)]
    known = ["code", *cases[0].inputs]
    if unknown := [name for name in names if name not in known]:
        rule = say(
            "An adapter can take {known}, but this one takes {unknown}.",
            known=", ".join(known),
            unknown=", ".join(unknown),
        )
        return Attempt(remarks=[error(rule)])
    code = Functions(scope, scope.definitions)
    seen = {case.name: _observe(adapter, names, code, case) for case in cases if case.name != "fresh"}
    return Attempt([Reading(dict(stated), seen, "adapter")])


def _observe(adapter: Adapter, names: list[str], code: Functions, case: Case) -> Observation:
    try:
        for prefix in ("earlier_", "") if "earlier_x" in case.inputs else ("",):
            given: dict[str, Any] = {n: case.inputs.get(prefix + n, array).copy() for n, array in case.inputs.items()}
            given |= {n: given[n].astype(np.int64) for n in ("labels", *["x"] * case.integers) if n in given}
            returned = adapter(**{name: (given | {"code": code})[name] for name in names})
    except FAILURES as failure:
        return Observation(faults={"forward": fault(failure)})
    named = (
        returned
        if isinstance(returned, dict)
        else dict(
            zip(
                ("output", "grad_input", "grad_weight", "grad_bias"),
                returned if isinstance(returned, tuple) else [returned],
                strict=False,
            )
        )
    )
    results = {str(role): array for role, value in named.items() if (array := as_array(value)) is not None}
    if not np.array_equal(given["x"], case.inputs["x"]):
        results["overwritten_x"] = given["x"].astype(float)
    return Observation(results)
