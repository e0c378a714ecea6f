"""What the search asks of a kind of exercise, with the answers that most kinds share."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from layerlab.harness.calling.arguments import REQUIRED, Call, Parameter, bindings, parameters
from layerlab.harness.calling.forms import Form
from layerlab.harness.calling.methods import Methods, is_autograd_function
from layerlab.harness.calling.paths import Path
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.supplies import Supplies, common_settings
from layerlab.harness.calling.trial import Trial
from layerlab.harness.conventions import ACTIVATIONS, agree
from layerlab.harness.find import Functions
from layerlab.harness.glance import spelling
from layerlab.harness.names import layers_named, stage, suggests
from layerlab.harness.records import Arrays, Case
from layerlab.harness.scope import Scope
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise

Builder = Callable[[Plan], Trial | None]
Offer = tuple[Sequence[str], Sequence[str]]  # the roles that a function may take, and those that it must

_FOR_BUILDING = ("name", "one", "initializer", "rng", "legacy_rng", "none", "word_linear", "word_none")


class Fit(NamedTuple):
    """A plan under which the code ran, and how well."""

    plan: Plan
    clean: bool = False  # every result is there, in its right shape
    settled: bool = False  # something is not written, which no other form would change


class Kind:
    """The search asks, in this order: `builds`, `setups`, `forwards`, `outputs`, `backward_methods`, `backwards`,
    `gradients` and `finish`. Each adds one answer to a plan, or offers several, the likeliest first.
    """

    samples: tuple[str, ...] = ("rows", "columns", "vector", "row", "column")
    has_parameters = False
    shapes_hide_form = False  # several forms may fit, and only the judge can tell which is meant

    def __init__(self, exercise: Exercise, cases: Sequence[Case], scope: Scope) -> None:
        self.exercise, self.stated = exercise, dict(exercise.conventions)
        by_name = {case.name: case.inputs for case in cases}
        self.probe: Arrays = by_name.get("batch", cases[0].inputs)  # its sizes all differ
        self.square = by_name.get("square")  # for code that runs only when they are equal

    def supplies(self) -> Supplies:
        return {"name": lambda given: spelling(given["owner"], self.exercise.layer)}

    def allows(self, form: Form) -> bool:
        return agree(form.conventions, self.stated)

    def is_as_stated(self, plan: Plan) -> bool:
        return not self.stated or agree(plan.described(), self.stated)

    def stated_call(self, key: str) -> Call | None:
        return Call.parse(self.stated[key]) if key in self.stated else None

    def settings(self, parameter: Parameter) -> Sequence[str]:
        """The roles that a parameter takes by its name alone."""
        if is_flag(parameter):
            return ["false"]
        name, default = parameter.name, parameter.default
        if default is REQUIRED and suggests(name, "name"):
            return ["name"]
        if isinstance(default, str) and layers_named(default) & set(ACTIVATIONS) and not self.has_parameters:
            return ["name"]
        return common_settings(parameter)

    def builds(self, owner: Plan) -> Iterator[Plan]:
        if owner.build is None:
            yield owner
        elif is_autograd_function(owner.owner):
            yield owner.but(build=None)
        elif stated := self.stated_call("build"):
            yield owner.but(build=Call("", stated.positional, stated.keywords))
        else:
            yield from self.constructions(owner, parameters(owner.owner))
            if isinstance(owner.owner, type) and not self.has_parameters:  # the function may be one of a network's
                unbuilt = {**owner.supplies, "class": lambda given: owner.owner}
                yield owner.but(owner=object.__new__, build=Call("", ("class",)), supplies=unbuilt)

    def constructions(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        for call in bindings("", found, ("inputs", "outputs", "none"), (), self.settings)[:4]:
            yield owner.but(build=call)

    def setups(self, plan: Plan, methods: Methods) -> Iterator[Plan]:
        yield plan

    def forwards(self, plan: Plan, methods: Methods, method: str, build: Builder) -> Iterator[list[Plan]]:
        """Groups of plans, the likeliest first. Shapes cannot tell apart the plans of one group."""
        raise NotImplementedError

    def forward_calls(self, methods: Methods, method: str, roles: Sequence[str], needs: Sequence[str]) -> list[Call]:
        def settings(parameter: Parameter) -> Sequence[str]:
            return ["context"] if suggests(parameter.name, "context") else self.settings(parameter)

        stated = self.stated_call("forward")
        return [stated] if stated else bindings(method, methods.parameters(method), roles, needs, settings)

    def with_forward(self, plan: Plan, methods: Methods, call: Call) -> Plan:
        has_backward = bool(methods.backward) or self._flagged(methods, call.method)
        return plan.but(forward=call, autograd=plan.form.data.startswith("torch") and not has_backward)

    def outputs(self, trial: Trial, arrays: dict[Path, Array]) -> list[Path]:
        """Where the output may be: what has its shape, and is not the input kept for later."""
        shape = trial.inputs["grad_output"].shape
        taken = {path: trial.plan.form.take(array) for path, array in arrays.items()}
        fitting = {path: array for path, array in taken.items() if array is not None and array.shape == shape}
        if ("forward",) in fitting:
            return [("forward",)]
        copies = [path for path, array in fitting.items() if np.array_equal(array, trial.inputs["x"])]
        return distinct({p: a for p, a in fitting.items() if p == ("forward", 0) or p not in copies})[:3]

    def backward_methods(self, plan: Plan, methods: Methods, trial: Trial) -> tuple[list[str], bool]:
        """The functions that may be the backward pass, where "" is a callback; and whether they are only guesses."""
        if stated := self.stated_call("backward"):
            return [stated.method], False
        if plan.autograd or self.stated.get("gradients") == "none":
            return [], False
        if callable(trial.given.get("cache")):
            return [""], False
        forward = plan.forward.method
        named = [*methods.backward, forward] if self._flagged(methods, forward) else list(methods.backward)
        if named and isinstance(plan.owner, Functions):
            # Beside `softmax`, a `backward` that names no layer may be the whole network's.
            return named, bool(layers_named(forward) & set(ACTIVATIONS)) and not any(map(layers_named, named))
        others = [name for name in methods.unknown + methods.update if name != forward][:6]
        chained = [n for n in others if any(suggests(p.name, "grad_output") for p in methods.parameters(n)[:1])]
        # A method that takes a gradient comes before a derivative, which may be its helper.
        named += chained
        named.sort(key=lambda name: (stage(name) != "backward", name not in chained or name in methods.update))
        return (named, False) if named else (others, True)

    def _flagged(self, methods: Methods, method: str) -> bool:
        """Whether one function does both passes, by a flag or by being given an upstream gradient."""
        found = methods.parameters(method)
        return any(is_flag(p) or (p.default is None and suggests(p.name, "grad_output")) for p in found)

    def backwards(self, plan: Plan, methods: Methods, method: str, trial: Trial) -> Iterator[list[Plan]]:
        """Groups of plans that call the method next, the likeliest first."""
        stated = self.stated_call("backward")
        if stated and stated.method == method:
            yield self.with_backward(plan, stated)
            return

        returned = trial.returned_names()

        def settings(parameter: Parameter) -> Sequence[str]:
            role = returned.get(parameter.name)
            return [role] if role else self.backward_settings(plan, method, parameter)

        found = self.backward_parameters(methods.parameters(method) if method else parameters(trial.given["cache"]))
        tried: set[Call] = set()
        for roles, needs in self.offers(plan, method, found, trial):
            if calls := [call for call in bindings(method, found, roles, needs, settings) if call not in tried]:
                tried.update(calls)
                yield [each for call in calls for each in self.with_backward(plan, call)]

    def backward_settings(self, plan: Plan, method: str, parameter: Parameter) -> Sequence[str]:
        if "context" in plan.forward.roles and suggests(parameter.name, "context"):
            return ["context"]
        if is_flag(parameter) and method == plan.forward.method:
            return ["true"]
        # A setting is as forward had it. Where forward had none, an `activation` or a `sigma` is an array.
        options = self.settings(parameter)
        return [role for role in options if role in plan.roles] or [r for r in options if r not in _FOR_BUILDING]

    def backward_parameters(self, found: list[Parameter]) -> list[Parameter]:
        return found

    def offers(self, plan: Plan, method: str, found: list[Parameter], trial: Trial) -> Iterator[Offer]:
        """What a backward function may be given, the likeliest first."""
        raise NotImplementedError

    def with_backward(self, plan: Plan, call: Call) -> list[Plan]:
        return [plan.but(backward=(*plan.backward, call))]

    def gradients(self, trial: Trial, new: dict[Path, Array]) -> list[Fit]:
        """The plan with its sources, once for each way to read what backward returned or changed."""
        raise NotImplementedError

    def finish(self, plan: Plan, methods: Methods) -> Plan:
        return plan


def is_flag(parameter: Parameter) -> bool:
    """As in `sigmoid(x, derivative=False)`."""
    if isinstance(parameter.default, bool | int):
        return suggests(parameter.name, "derivative")
    return parameter.default is REQUIRED and parameter.name.startswith("deriv")


def distinct(arrays: dict[Path, Array]) -> list[Path]:
    """The first path to each different array."""
    firsts: dict[bytes, Path] = {}
    for path, array in arrays.items():
        firsts.setdefault(array.tobytes(), path)
    return list(firsts.values())
