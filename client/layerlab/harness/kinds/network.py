"""A network: several Linears, built from sizes or from the learner's own layers, whose backward may take targets."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from layerlab.harness.calling.arguments import REQUIRED, Call, Parameter, bindings, or_default, parameters, takes_many
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.supplies import Given, Supplies
from layerlab.harness.calling.trial import Trial
from layerlab.harness.find import Functions, entries
from layerlab.harness.glance import makes_functions
from layerlab.harness.kinds.activation import Activation
from layerlab.harness.kinds.kind import Kind, Offer
from layerlab.harness.kinds.linear import Linear
from layerlab.harness.kinds.loss import TARGETS
from layerlab.harness.live import Live
from layerlab.harness.names import layers_named, stage, suggests
from layerlab.harness.probing.forward import ForwardSearch
from layerlab.harness.records import Arrays, Case
from layerlab.harness.scope import Scope
from layerlab.harness.segments import segments
from layerlab.v1.check_pb2 import Exercise

_ACTIVATION_FORMS = ("name", "activation", "activation_class", "activation_name")


class Network(Linear):
    def __init__(self, exercise: Exercise, cases: Sequence[Case], scope: Scope) -> None:
        super().__init__(exercise, cases, scope)
        self._segments = segments(exercise.stack)
        self.numbers = tuple(str(index + 1) for index in range(len(self._segments)))
        self._found = cache(self._find_part)
        if isinstance(scope, Live):
            self._scope = scope.with_neighbours()

    def supplies(self) -> Supplies:
        names = [name for _, _, name in self._segments]
        first = next(filter(None, names), "")
        return {
            **super().supplies(),
            "name": lambda given: first,
            "activation_name": lambda given: {"relu": "ReLU", "leaky_relu": "LeakyReLU"}.get(first, first.title()),
            "activation": lambda given: self._activation(first),
            "activation_class": lambda given: type(self._activation(first)),
            "activation_derivative": lambda given: self._derivative(first, given["owner"]),
            "last_name": lambda given: names[-1] or None,
            "last_activation": lambda given: self._activation(names[-1]) if names[-1] else None,
            "names": lambda given: [name or "linear" for name in names],
            "hidden_names": lambda given: names[:-1],
            "activations": lambda given: [self._activation(name) for name in names if name],
            "layers": lambda given: self._layers(),
            "fused_layers": lambda given: [self._part(*segment) for segment in self._segments],
            **{f"hidden{n}": partial(_size, int(n)) for n in self.numbers[:-1]},
            **{
                f"{role}_item{i}": partial(_item, role, i)
                for role in ("layers", "fused_layers")
                for i in range(2 * len(names))
            },
        }

    def _layers(self) -> list[Any]:
        made = [[self._part(n, m, ""), *([self._activation(name)] if name else [])] for n, m, name in self._segments]
        return list(itertools.chain.from_iterable(made))

    def _part(self, inputs: int, outputs: int, activation: str) -> Any:
        """A new instance of the learner's own Linear, fused with an activation if one is named."""
        plan = self._plan_of("network" if activation else "linear", activation)
        return Trial(plan, _blank(inputs, outputs, "1" if activation else "")).layer

    def _activation(self, name: str) -> Any:
        plan = self._plan_of(name, "")
        if isinstance(plan.owner, Functions):
            return getattr(plan.owner, plan.forward.method)
        return Trial(plan, _blank(3, 3, "")).layer

    def _derivative(self, name: str, network: object) -> Any:
        """A default that comes paired with this activation is known to suit the network. Another must take a point."""
        found = [p for p in parameters(network) if suggests(p.name, "activation")] if callable(network) else []
        found.sort(key=lambda parameter: stage(parameter.name) == "derivative")
        match [p.default for p in found if p.default is not REQUIRED and callable(p.default)]:
            case [function, derivative] if name in layers_named(getattr(function, "__name__", "")):
                return derivative
        plan = self._found(name, "")
        if isinstance(plan, Exception) or not plan.backward or "grad_output" in plan.backward[0].roles:
            return None  # the network is still found, and a backward that calls this gets no verdict
        owner = plan.owner if isinstance(plan.owner, Functions) else self._activation(name)
        return getattr(owner, plan.backward[0].method)

    def _plan_of(self, layer: str, activation: str) -> Plan:
        found = self._found(layer, activation)
        if isinstance(found, Exception):
            raise found.with_traceback(None)
        return found

    def _find_part(self, layer: str, activation: str) -> Plan | Exception:
        exercise = Exercise(layer=layer, stack=["7", "3", activation] if activation else [])
        cases = [Case("batch", _blank(7 if layer in ("linear", "network") else 3, 3, "1" if activation else ""))]
        kinds: dict[str, Callable[..., Kind]] = {"linear": Linear, "network": _Fused}
        for entry in entries(self._scope, "linear" if activation else layer):
            is_function = entry.guessed and entry.definition.kind == "function"
            if layer in kinds and is_function and not makes_functions(self._scope.load(entry.definition)):
                continue  # a bare function has nowhere to keep a Linear's parameters
            search = ForwardSearch(self._scope, kinds.get(layer, Activation)(exercise, cases, self._scope), entry)
            for plan in search.plans():
                return plan
            if not entry.guessed and any(miss.blank for miss in search.bench.misses):
                return NotImplementedError()
        return LookupError(f"the files define no {layer} that could go into the network")

    def settings(self, parameter: Parameter) -> Sequence[str]:
        name = parameter.name
        if suggests(name, "activations"):
            return ["names", "activations", "hidden_names"]
        if suggests(name, "last_activation"):
            return ["last_name", "last_activation"]
        if suggests(name, "activation"):
            if isinstance(parameter.default, bool):
                governed = self._segments[-1:] if suggests(name, "last") else self._segments
                return ["true" if any(activation for _, _, activation in governed) else "false"]
            if stage(name) == "derivative":
                return ["activation_derivative"]
            return or_default(parameter, *_ACTIVATION_FORMS)  # a default may be the very one that the stack states
        return super().settings(parameter)

    def size_needs(self) -> Iterator[Offer]:
        hidden = [f"hidden{n}" for n in self.numbers[:-1]]
        yield ("inputs", *hidden, "outputs"), ("inputs", *hidden, "outputs")
        yield ("inputs", "hidden_sizes", "outputs"), ("inputs", "hidden_sizes", "outputs")
        yield ("sizes",), ("sizes",)
        yield ("inputs", *hidden, "outputs"), ()

    def constructions(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        contained = []
        for role in ("layers", "fused_layers"):
            contained += bindings("", found, (role,), (role,), self.settings)[:1]
            if takes_many(owner.owner):
                contained.append(Call("", self._items(role)))
        if takes_many(owner.owner) or any(suggests(parameter.name, "modules") for parameter in found):
            yield from (owner.but(build=call) for call in contained)
        yield from super().constructions(owner, found)
        if any(map(_is_target, found)):  # it is built on its data
            data = ("x", "target")
            for call in bindings("", self.backward_parameters(found), data, data, self.settings)[:1]:
                yield owner.but(build=call, feeds=(("x", "x"), ("target", "target")))
        yield from (owner.but(build=call) for call in contained)

    def _items(self, role: str) -> tuple[str, ...]:
        count = len(self._segments) if role == "fused_layers" else len(self.exercise.stack) - 1
        return tuple(f"{role}_item{index}" for index in range(count))

    def setups(self, plan: Plan, methods: Methods) -> Iterator[Plan]:
        yield from super().setups(plan, methods)
        if isinstance(plan.owner, Functions):  # the network is a plain list
            yield from (plan.but(setup=(_Supplied("", (role,)),)) for role in ("layers", "fused_layers"))
        for method, role in itertools.product(methods.add, ("layers", "fused_layers")):
            yield plan.but(setup=tuple(Call(method, (item,)) for item in self._items(role)))

    def forward_calls(self, methods: Methods, method: str, roles: Sequence[str], needs: Sequence[str]) -> list[Call]:
        """Some forward passes work out the loss as they go."""
        if any(_is_target(p) and p.default is REQUIRED for p in methods.parameters(method)):
            roles, needs = [*roles, "target"], [*needs, "target"]
        return super().forward_calls(methods, method, roles, needs)

    def with_forward(self, plan: Plan, methods: Methods, call: Call) -> Plan:
        feeds = (plan.feeds[0], ("target", "target")) if "target" in {*call.roles, *plan.roles} else plan.feeds[:1]
        return super().with_forward(plan, methods, call).but(feeds=feeds)

    def backward_methods(self, plan: Plan, methods: Methods, trial: Trial) -> tuple[list[str], bool]:
        names, guessed = super().backward_methods(plan, methods, trial)
        # One function may give the scores when it has no targets, and the gradients when it has.
        both = [name for name in methods.forward if any(map(_is_target, methods.parameters(name)))]
        return (both + names, True) if guessed else (names, guessed)

    def backward_parameters(self, found: list[Parameter]) -> list[Parameter]:
        if any(suggests(parameter.name, "target") for parameter in found):
            return found
        return [p._replace(name="y_true") if _is_target(p) and not p.keyword_only else p for p in found]

    def offers(self, plan: Plan, method: str, found: list[Parameter], trial: Trial) -> Iterator[Offer]:
        upstream = list(super().offers(plan, method, found, trial))
        caches = ["cache", "returned"] if "cache" in trial.given else []
        roles = ["target", "x", "output", *self.parameter_roles(plan)]
        targets: list[Offer] = [
            ([*roles, *caches[:1]], ["target"]),
            ([*roles, *caches[1:], "rate", "batch"], ["target"]),
        ]
        if "target" in plan.roles:  # it has the targets already
            upstream.append((["rate", *caches[:1]], []))
        if plan.backward and stage(method) == "update":
            yield from upstream
        else:
            yield from targets + upstream if any(map(_is_target, found)) else upstream + targets

    def with_backward(self, plan: Plan, call: Call) -> list[Plan]:
        (plan,) = super().with_backward(plan, call)
        if "target" not in call.roles:
            from_targets = "target" in plan.roles and "grad_output" not in plan.roles
            return [plan.but(conventions={"target": "one_hot"} | dict(plan.conventions)) if from_targets else plan]
        return [
            plan.but(feeds=(*plan.feeds[:1], ("target", array)), conventions={"target": form})
            for form, array in TARGETS.items()
        ]

    def hints(self, plan: Plan, methods: Methods) -> dict[str, str]:
        names = [p.name for call in plan.backward[:1] if call.method for p in methods.parameters(call.method)]
        said = [role for role in ("delta", "of_output") if any(suggests(name, role) for name in names)]
        return {"argument": said[0]} if said else {}


class _Supplied(Call):
    """Stands for an init function: its result is one of our own values."""

    def __call__(self, owner: Any, given: Mapping[str, Any]) -> Any:
        return given[self.positional[0]]


class _Fused(Network):
    """One Linear with its activation, as a part of a container."""

    def constructions(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        plans = Linear.constructions(self, owner, found)
        return (plan for plan in plans if plan.build and set(plan.build.roles) & set(_ACTIVATION_FORMS))

    def setups(self, plan: Plan, methods: Methods) -> Iterator[Plan]:
        """It has no parts of its own to look for."""
        return Linear.setups(self, plan, methods)


def _is_target(parameter: Parameter) -> bool:
    return parameter.name.lower() in ("y", "ys", "y_batch", "batch_y", "yb") or suggests(parameter.name, "target")


def _size(index: int, given: Given) -> int:
    return int(given["sizes"][index])


def _item(role: str, index: int, given: Given) -> Any:
    return given[role][index]


@lru_cache(64)
def _blank(inputs: int, outputs: int, number: str) -> Arrays:
    """A case with the right shapes, to build a part by."""
    shapes = {"x": (5, inputs), "grad_output": (5, outputs), "target": (5, outputs), "labels": (5,)}
    shapes |= {"weight" + number: (outputs, inputs), "bias" + number: (outputs,)}
    return {
        name: np.linspace(0.1, 0.9 + len(name) / 100, np.prod(shape)).reshape(shape) for name, shape in shapes.items()
    }
