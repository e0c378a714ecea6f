"""A plan is one answer to each question about calling a layer. A trial is one instance, driven by a plan."""

import contextlib
import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from layerlab.harness.calling.arguments import Call
from layerlab.harness.calling.faults import FAILURES, watching
from layerlab.harness.calling.forms import Form
from layerlab.harness.calling.homes import Homes
from layerlab.harness.calling.methods import as_object, is_autograd_function
from layerlab.harness.calling.state import Path, as_array, assign, fetch, put, show
from layerlab.harness.calling.supplies import Given, Supplies
from layerlab.harness.records import Arrays


class Source(NamedTuple):
    path: Path
    stepped: bool = False  # what is there is the parameter after an update, not its gradient


@dataclass(frozen=True)
class Plan:
    # How is it built?
    owner: Any
    supplies: Supplies
    build: Call | None = None  # None uses the owner itself
    copied: bool = False  # ... or a copy of it
    setup: tuple[Call, ...] = ()
    # Where do the parameters go?
    lazy: bool = False  # the first forward creates them
    homes: Homes = ()
    settings: tuple[tuple[Path, float], ...] = ()  # a learning rate or a momentum that is kept on the layer
    # How is it called?
    form: Form = Form("rows")  # noqa: RUF009 (it is frozen)
    feeds: tuple[tuple[str, str], ...] = (("x", "x"),)  # (role, the case's array); the first is the layer's input
    forward: Call = Call("")  # noqa: RUF009
    before: Call | None = None  # a loss may take the prediction in one call, and the target in the next
    backward: tuple[Call, ...] = ()
    autograd: bool = False
    uncallable: str = ""  # a backward function that no call fits
    # Where do the results appear?
    output: Path = ()
    sources: Mapping[str, Source] = field(default_factory=dict)
    ascends: bool = False  # an update adds, since the upstream gradient is taken to be target - output
    count: Call | None = None  # says how many parameters there are
    # How are gradients cleared?
    between: tuple[Call, ...] = ()
    wipes: bool = False  # by something outside the layer, which we stand in for
    conventions: Mapping[str, str] = field(default_factory=dict)

    @property
    def roles(self) -> set[str]:
        return {role for call in (self.build, *self.setup, self.forward, *self.backward) if call for role in call.roles}

    @property
    def built_on_data(self) -> bool:
        return self.build is not None and bool({self.feeds[0][0], "target"} & set(self.build.roles))

    @property
    def hands_parameters(self) -> bool:
        """Whether they are arguments, and not kept by the layer."""
        return bool(self.homes) and self.homes[0].weight[1] == "pairs"

    def described(self) -> dict[str, str]:
        """Its answers, as conventions."""
        seen = {**self.form.conventions, **self.conventions, "forward": str(self.forward)}
        seen |= self.homes[0].layout.conventions if self.homes else {}
        seen |= {"backward": str(self.backward[0])} if self.backward else {}
        seen |= {"update": "adds"} if self.ascends else {}
        if self.sources:
            seen["gradients"] = self._gradients()
            places = {role: source.path for role, source in self.sources.items()}
            if all(len(path) == 3 and path[0] == "backward" and isinstance(path[2], int) for path in places.values()):
                seen["returns"] = ", ".join(sorted(places, key=places.__getitem__))
            elif seen["gradients"] == "attributes":
                seen["places"] = ", ".join(show(path) for path in places.values() if path[0] == "layer")
        return seen

    def _gradients(self) -> str:
        *_, last = self.sources.values()
        if self.autograd:
            return "returned" if is_autograd_function(self.owner) else "autograd"
        if last.stepped:
            return "update"
        return "returned" if last.path[0] in ("forward", "backward") else "attributes"

    def but(self, **changes: Any) -> "Plan":
        """`dataclasses.replace`, which is five times slower."""
        plan = object.__new__(Plan)
        vars(plan).update(vars(self), **changes)
        return plan


def sizes_of(inputs: Arrays) -> list[int]:
    weights = [inputs[name] for name in sorted(inputs, key=lambda n: (len(n), n)) if name.startswith("weight")]
    if weights:
        return [weights[0].shape[1], *(len(weight) for weight in weights)]
    return [inputs["x"].shape[-1] if inputs["x"].ndim else 1] * 2


class Trial:
    def __init__(self, plan: Plan, inputs: Arrays, prefix: str = "") -> None:
        """Builds the layer, with the learner's own initial parameters. `prefix` picks the case's first input."""
        self.plan, self.inputs = plan, inputs
        self.given = given = Given(plan.supplies)
        given.update(
            owner=plan.owner,
            form=plan.form,
            autograd=plan.autograd,
            sizes=sizes_of(inputs),
            batch=len(inputs["x"]) if inputs["x"].ndim else 1,
        )
        self.roots: dict[str, Any] = {"given": given, "backward": {}}
        if plan.build:
            if plan.built_on_data:
                self._feed(prefix)
            self.layer = as_object(plan.build(plan.owner, given))
        else:
            self.layer = copy.deepcopy(plan.owner) if plan.copied else plan.owner
        self.roots["layer"] = given["layer"] = self.layer
        if plan.autograd and hasattr(self.layer, "_modules"):
            self.layer.eval()  # or dropout would make it random
        for call in plan.setup:
            made = call(self.layer, given)
            if isinstance(made, dict | tuple | list) or (made is not None and not plan.build):
                given["params"] = made
        if plan.lazy:
            self.forward(prefix)

    def place(self) -> "Trial":
        """Gives the layer the case's parameters."""
        if self.plan.hands_parameters:
            self.given.make("pairs")
        for home in self.plan.homes:
            weight, bias = home.layout.arrange(self.inputs["weight" + home.number], self.inputs["bias" + home.number])
            put(self.roots, home.weight, weight)
            if home.bias:
                put(self.roots, home.bias, bias)
        for path, value in self.plan.settings:
            assign(self.roots, path, value)
        return self

    def _feed(self, prefix: str) -> None:
        for index, (role, name) in enumerate(self.plan.feeds):
            array = self.inputs.get(prefix + name, self.inputs[name])
            array = array.astype(int) if name == "labels" else array
            self.given[role] = self.plan.form.give(array, self.plan.autograd and not index)

    def forward(self, prefix: str = "") -> None:
        self._feed(prefix)
        self.given.pop("kept", None)  # it is looked for anew after each forward
        if self.plan.before:
            self.given["output"] = self.plan.before(self.layer, self.given)
        self.roots["forward"] = self.plan.forward(self.layer, self.given)
        if self.plan.output:
            self.keep_output(self.plan.output)

    def keep_output(self, path: Path) -> None:
        """Whatever forward returned beside the output is the learner's cache."""
        self.given["output"], returned = fetch(self.roots, path), self.roots["forward"]
        if path[0] != "forward" or isinstance(returned, dict):
            if returned is not None:
                self.given["cache"] = returned
        elif len(path) == 2 and isinstance(returned, tuple):
            rest = returned[: path[1]] + returned[path[1] + 1 :]
            self.given["cache"] = rest[0] if len(rest) == 1 else rest
            self.given.update({f"returned{index}": item for index, item in enumerate(returned)})
        elif len(path) > 1:
            self.given["cache"] = fetch(self.roots, path[:2]) if isinstance(returned, tuple) else returned
        self.given["returned"] = returned

    def returned_names(self, at_least: int = 3) -> dict[str, str]:
        """When forward returns many values, backward's parameters tend to have their names. Maps those to roles."""
        if f"returned{at_least - 1}" not in self.given:
            return {}
        last: dict[str, Any] = {}
        with watching(lambda frame, event: last.update(frame.f_locals) if event == "return" else None):
            self.forward()
        roles = {id(item): f"returned{index}" for index, item in enumerate(self.roots["forward"])}
        return {name: roles[id(value)] for name, value in last.items() if id(value) in roles}

    def backward(self, prefix: str = "") -> None:
        upstream = self.inputs.get(prefix + "grad_output")
        self.given["grad_output"] = 1.0 if upstream is None else self.plan.form.give(upstream)
        if self.plan.autograd:
            for source in self.plan.sources.values():
                tensor = fetch(self.roots, source.path[:-1])
                tensor.grad = tensor.new_zeros(tensor.shape) if tensor.grad is None else tensor.grad
            output = self.given["output"]
            (output * self.given["grad_output"]).sum().backward()
        for call in self.plan.backward:
            owner = self.layer if call.method else self.given["cache"]
            self.roots["backward"][call.method] = call(owner, self.given)

    def end_step(self) -> None:
        """What a training loop does between two passes. The parameters are then put back."""
        for call in self.plan.between:
            with contextlib.suppress(*FAILURES):
                call(self.layer, self.given)
        for source in self.plan.sources.values() if self.plan.wipes else ():
            old = as_array(fetch(self.roots, source.path))
            if old is not None and not source.stepped and source.path[0] != "backward":
                put(self.roots, source.path, 0 * old)
        self.place()
