"""Runs one case under one plan, and lays the results out as the case's inputs are."""

import traceback
from typing import Any

import numpy as np

from layerlab.harness.calling.faults import FAILURES, fault
from layerlab.harness.calling.homes import Home
from layerlab.harness.calling.paths import arrays_in, as_array, fetch, walk
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.supplies import RATE
from layerlab.harness.calling.trial import Trial
from layerlab.harness.records import Arrays, Case, Observation
from layerlab.harness.source import is_own
from layerlab.tensors import Array

_OF_THE_LAYER = ("weight", "bias", "grad_weight", "grad_bias", "step_")  # all other arrays have a row for each sample
_MAX_KEPT = 24


def observe(plan: Plan, case: Case) -> Observation:
    inputs = case.inputs
    if case.integers and not plan.form.data.startswith("torch"):
        inputs = inputs | {"x": inputs["x"].astype(np.int64)}
    if case.name == "fresh":
        return _survey(plan, inputs)
    pieces = plan.form.pieces(inputs["x"])
    if pieces is None:
        return _run(plan, inputs, case.name == "batch")
    seen = []
    for index in pieces:
        seen.append(_run(plan, piece(inputs, index), False))
        if "forward" in seen[-1].faults:
            return Observation({}, seen[-1].faults)
    return _join(seen, inputs["x"].shape if plan.form.samples == "scalar" else (len(pieces),))


def piece(inputs: Arrays, index: Any) -> Arrays:
    return {name: array if name.startswith(_OF_THE_LAYER) else array[index] for name, array in inputs.items()}


def _run(plan: Plan, inputs: Arrays, traced: bool) -> Observation:
    results: Arrays = {}
    watched: dict[str, tuple[Any, Array | None]] = {}
    stage, form = "forward", plan.form
    again = "earlier_x" in inputs and not plan.built_on_data
    try:
        trial = Trial(plan, inputs, "earlier_" if again else "").place()
        if again:
            watched["earlier_output"] = _earlier_pass(trial)
        trial.forward()
        output = form.take(trial.given["output"])
        if output is None:
            return Observation()
        results["output"] = output
        watched["x"] = trial.given[plan.feeds[0][0]], inputs[plan.feeds[0][1]]
        if plan.output[0] == "forward":
            watched["output"] = trial.given["output"], output
        if traced and plan.homes and plan.homes[0].number:
            results |= _kept(trial)
        stage = "backward"
        if "other_x" in inputs and plan.build:
            Trial(plan, inputs, "other_").place().forward("other_")
        trial.backward()
        watched["grad_output"] = trial.given["grad_output"], inputs.get("grad_output")
        results |= _gradients(trial)
        faults = {}
    except FAILURES as failure:
        faults = {stage: fault(failure)}
        if stage == "backward" and _starts_at_first_layer(trial, failure):
            results["backward_starts_first"] = np.array(1.0)
    for name, (value, before) in watched.items() if form.samples != "scalar" else ():
        after = form.take(value)
        if before is not None and after is not None and after.tobytes() != before.astype(after.dtype).tobytes():
            results["overwritten_" + name] = after
    return Observation(results, faults)


def _starts_at_first_layer(trial: Trial, failure: BaseException) -> bool:
    """Whether a network's backward crashed in its first Linear, on a gradient that has the output's shape."""
    if len(trial.plan.homes) < 2:
        return False
    first = fetch(trial.roots, trial.plan.homes[0].weight)
    for frame, _ in traceback.walk_tb(failure.__traceback__):
        layer = frame.f_locals.get("self") if is_own(frame) else None
        if layer is not trial.layer and any(first is fetch(layer, path) for path in arrays_in(layer, ())):
            shape = trial.inputs["grad_output"].shape
            taken = (trial.plan.form.take(value) for value in frame.f_locals.values())
            unlike = trial.inputs["weight1"].shape[0] != shape[-1]
            return unlike and any(array is not None and array.shape == shape for array in taken)
    return False


def _earlier_pass(trial: Trial) -> tuple[Any, Array | None]:
    """A whole step of training, then a forward with no backward, as when a model is evaluated."""
    trial.forward("earlier_")
    try:
        trial.backward("earlier_")
    except FAILURES:
        trial.place()
        return None, None  # the pass that counts will show it
    trial.end_step()
    trial.forward("earlier_")
    output = trial.given["output"] if trial.plan.output[0] == "forward" else None
    return output, trial.plan.form.take(output)


def _gradients(trial: Trial) -> Arrays:
    plan, results = trial.plan, {}
    for role, source in plan.sources.items():
        if (
            not role.startswith(_OF_THE_LAYER)
            and (array := plan.form.take(fetch(trial.roots, source.path))) is not None
        ):
            results[role] = array
    if "jacobian" in results:
        jacobian, upstream = results.pop("jacobian"), trial.inputs["grad_output"]
        fits = jacobian.shape == (*upstream.shape, upstream.shape[-1])
        results["grad_input"] = np.einsum("...i,...ij->...j", upstream, jacobian) if fits else jacobian
    for home in plan.homes:
        results |= _of_parameters(trial, home)
    if any(source.stepped for source in plan.sources.values()) and (
        plan.settings or plan.roles & {"rate", "optimizer"}
    ):
        results["rate"] = np.array(RATE)
    return results


def _of_parameters(trial: Trial, home: Home) -> Arrays:
    """One Linear's gradients, or the steps of its update, with the weight's as (out, in)."""
    plan, number, results = trial.plan, home.number, {}
    for index, name in enumerate(("weight", "bias")):
        source = plan.sources.get(f"grad_{name}{number}")
        if source is None or (array := as_array(fetch(trial.roots, source.path))) is None:
            continue
        if source.stepped:
            old = home.layout.arrange(trial.inputs["weight" + number], trial.inputs["bias" + number])[index]
            array = _step(old, array) * (-1 if plan.ascends else 1)
        prefix = "step_" if source.stepped else "grad_"
        weight, bias = home.layout.split(array) if name == "weight" else (None, array)
        if weight is not None:
            results[f"{prefix}weight{number}"] = weight
        if bias is not None:
            in_rows = bias.T if plan.form.samples == "columns" else bias
            results[f"{prefix}bias{number}"] = bias.ravel() if bias.size == max(bias.shape, default=0) else in_rows
    return results


def _step(old: Array, new: Array) -> Array:
    """How far an update moved a parameter. One that changed its shape moved every copy that broadcasting made."""
    try:
        step: Array = (old - new).astype(new.dtype)
    except ValueError:
        return new
    return step


def _kept(trial: Trial) -> Arrays:
    """What a network kept from its forward pass, in which the judge looks for each layer's output."""
    held = walk([trial.roots["forward"], trial.layer, trial.given.get("context")], ())
    arrays = (trial.plan.form.take(array) for _, array in held if array is not None and array.ndim == 2)
    rows = [array for array in arrays if array is not None and len(array) == trial.given["batch"]]
    return {f"kept{index}": array for index, array in enumerate(rows[:_MAX_KEPT])}


def _join(seen: list[Observation], leading: tuple[int, ...]) -> Observation:
    """The samples' results as a batch's: parameter gradients add up, and the rest are stacked."""
    joined = Observation({}, next((one.faults for one in seen if one.faults), {}))
    for role in dict.fromkeys(role for one in seen for role in one.results):
        arrays = [one.results[role] for one in seen if role in one.results]
        if role.startswith("overwritten_") or role == "rate":
            joined.results[role] = arrays[0]
        elif len(arrays) == len(seen) and len({array.shape for array in arrays}) == 1:
            stacked = np.array(arrays)
            joined.results[role] = (
                stacked.sum(0) if role.startswith(_OF_THE_LAYER) else stacked.reshape(leading + arrays[0].shape)
            )
    return joined


def _survey(plan: Plan, inputs: Arrays) -> Observation:
    """What a new layer holds before we give it parameters, and how many it says that it has."""
    results = {}
    try:
        trial = Trial(plan, inputs if plan.form.pieces(inputs["x"]) is None else piece(inputs, 0))
        weight = as_array(fetch(trial.roots, plan.homes[0].weight))
        if weight is not None and "pairs" not in trial.given:
            results["initial_weight"] = plan.homes[0].layout.split(weight)[0]
        if plan.count:
            said = getattr(trial.layer, plan.count.method)
            if (count := as_array(plan.count(trial.layer, trial.given) if callable(said) else said)) is not None:
                results["param_count"] = count
    except FAILURES as failure:
        return Observation(results, {"forward": fault(failure)})
    return Observation(results)
