"""A trial is one instance of the learner's layer, built and called as a plan says."""

import contextlib
import copy
from typing import Any

from layerlab.harness.calling.faults import FAILURES
from layerlab.harness.calling.methods import as_object
from layerlab.harness.calling.paths import Path, as_array, assign, fetch, put
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.supplies import Given
from layerlab.harness.calling.watch import watching
from layerlab.harness.records import Arrays


class Trial:
    """`given` holds what the learner's functions may be passed, by role. Every `Path` starts at a key of `roots`:
    "given", "layer", or what "forward" and "backward" returned.
    """

    def __init__(self, plan: Plan, inputs: Arrays, prefix: str = "") -> None:
        """Builds the layer, with the learner's own initial parameters. `prefix` picks the case's first input."""
        self.plan, self.inputs = plan, inputs
        self.given = given = Given(plan.supplies)
        given.update(
            owner=plan.owner,
            form=plan.form,
            autograd=plan.autograd,
            case=inputs,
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
