"""A loss: it takes a prediction and a target, in any of their usual forms, and gives a value and a gradient."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from layerlab.harness.calling.arguments import REQUIRED, Call, Parameter, bindings
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.paths import Path, arrays_in, as_array, fetch, label
from layerlab.harness.calling.plan import Plan, Source
from layerlab.harness.calling.supplies import Given, Supplies
from layerlab.harness.calling.trial import Trial
from layerlab.harness.kinds.kind import Builder, Fit, Kind, Offer, distinct
from layerlab.harness.names import layers_named, suggests
from layerlab.harness.records import Case
from layerlab.harness.scope import Scope
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise

_BOTH = ("prediction", "target")
# For each stated form, the array of a case that has it.
_PREDICTIONS = {"logits": "x", "probabilities": "probabilities"}
TARGETS = {"one_hot": "target", "indices": "labels"}


class Loss(Kind):
    shapes_hide_form = True

    def __init__(self, exercise: Exercise, cases: Sequence[Case], scope: Scope) -> None:
        super().__init__(exercise, cases, scope)
        binary = exercise.layer == "binary_cross_entropy"
        self.samples = ("rows", "columns", "flat", "scalar") if binary else (*Kind.samples, "scalar")

    def settings(self, parameter: Parameter) -> Sequence[str]:
        required = parameter.default is REQUIRED
        return ["outputs"] if required and suggests(parameter.name, "class_count") else super().settings(parameter)

    def constructions(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        for call in bindings("", found, _BOTH, (), self.settings)[:2]:
            yield self._fed(owner.but(build=call))[0]

    def _fed(self, plan: Plan) -> list[Plan]:
        predictions = [name for name, array in _PREDICTIONS.items() if array in self.probe]
        targets = [name for name, array in TARGETS.items() if array in self.probe]
        plans = []
        for prediction, target in itertools.product(predictions, targets):
            seen = {"prediction": prediction} if len(predictions) > 1 else {}
            seen |= {"target": target} if len(targets) > 1 else {}
            feeds = (("prediction", _PREDICTIONS[prediction]), ("target", TARGETS[target]))
            plans.append(plan.but(feeds=feeds, conventions=seen))
        return plans

    def forwards(self, plan: Plan, methods: Methods, method: str, build: Builder) -> Iterator[list[Plan]]:
        needs = [role for role in _BOTH if not plan.build or role not in plan.build.roles]
        calls = self.forward_calls(methods, method, _BOTH, needs)[:2]
        if not calls and method != methods.forward[0]:
            first = self.forward_calls(methods, methods.forward[0], ("prediction",), ("prediction",))
            calls = self.forward_calls(methods, method, ("target", "output"), ("target",))[: len(first[:1])]
            plan = plan.but(before=next(iter(first), None))
        if group := [fed for call in calls for fed in self._fed(self.with_forward(plan, methods, call))]:
            yield group

    def outputs(self, trial: Trial, arrays: dict[Path, Array]) -> list[Path]:
        """One number; failing that, a number for each sample or for each entry."""
        x = trial.inputs["x"]
        if arrays and next(iter(arrays))[0] != "forward":
            arrays = {
                path: array for path, array in arrays.items() if layers_named(label(path)) or "val" in label(path)
            }
        for size in (1, trial.given["batch"], x.size):
            if fitting := distinct({path: array for path, array in arrays.items() if array.size == size}):
                return fitting[:2]
        return []

    def offers(self, plan: Plan, method: str, found: list[Parameter], trial: Trial) -> Iterator[Offer]:
        if "cache" in trial.given and any(suggests(parameter.name, "cache") for parameter in found):
            yield ("cache", "grad_output", "target"), ("cache",)
        if sum(parameter.default is REQUIRED for parameter in found) > 1 or not (plan.build or plan.copied):
            yield (*_BOTH, "grad_output"), _BOTH
            if "cache" in trial.given:
                yield ("cache", "target", "grad_output"), ("cache",)
        yield ("grad_output", "target", "prediction"), ()
        if self.exercise.layer != "mse":  # as in `delta(z, a, y)`, which for a cross-entropy does not use z
            yield (*_BOTH, "grad_output", "zero"), _BOTH

    def supplies(self) -> Supplies:
        return {**super().supplies(), "kept": _kept_probabilities}

    def with_backward(self, plan: Plan, call: Call) -> list[Plan]:
        """A loss that has its softmax inside may be handed the probabilities back, not the logits."""
        if "grad_output" in call.unnamed and len(call.roles) > 2:  # a third array that we cannot supply
            return []
        plans = super().with_backward(plan, call)
        if "prediction" in call.positional and plan.conventions.get("prediction") == "logits":
            roles = tuple(role.replace("prediction", "kept") for role in call.positional)
            plans += super().with_backward(plan, replace(call, positional=roles))
        return plans

    def gradients(self, trial: Trial, new: dict[Path, Array]) -> list[Fit]:
        plan, x = trial.plan, trial.inputs[trial.plan.feeds[0][1]]
        taken = {p: a for p in new if p != plan.output and (a := plan.form.take(new[p])) is not None}
        if not plan.backward and not plan.autograd:  # what forward keeps is a gradient only if it is named so
            taken = {p: a for p, a in taken.items() if p[0] == "forward" or suggests(label(p), "gradient")}
        returned = {path: array for path, array in taken.items() if path[0] == "backward"}
        pool = returned or taken
        if fitting := distinct({path: array for path, array in pool.items() if array.shape == x.shape}):
            return [Fit(plan.but(sources={"grad_input": Source(path)}), clean=True) for path in fitting[:2]]
        if returned:
            return [Fit(plan.but(sources={"grad_input": Source(next(iter(returned)))}))]
        return [Fit(plan, clean=self.stated.get("gradients") == "none")]


def _kept_probabilities(given: Given) -> Any:
    logits = as_array(given["prediction"])
    held = [given["returned"], given["layer"]]
    for path, array in arrays_in(held, ()).items():
        fits = logits is not None and array.shape == logits.shape and 0 <= array.min() <= array.max() <= 1
        if fits and not any(fetch(held, path) is given[role] for role in _BOTH):
            return fetch(held, path)
    raise LookupError("forward kept no probabilities")
