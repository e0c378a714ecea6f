"""A Linear layer: how it gets its sizes and parameters, and how it is called."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from layerlab.harness.calling import handed, homes
from layerlab.harness.calling.arguments import REQUIRED, Call, Parameter, bindings, or_default, parameters
from layerlab.harness.calling.gradients import is_adaptive, ways_to_read
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.paths import Path, children, fetch
from layerlab.harness.calling.plan import Plan, Source
from layerlab.harness.calling.supplies import RATE, Descent, Given, Supplies, common_settings, sizes_of
from layerlab.harness.calling.trial import Trial
from layerlab.harness.conventions import ACTIVATIONS
from layerlab.harness.find import is_named
from layerlab.harness.kinds.kind import Builder, Fit, Kind, Offer
from layerlab.harness.names import gives_both, layers_named, stage, suggests
from layerlab.harness.records import Case
from layerlab.harness.scope import Scope
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise

Binder = Callable[[Sequence[str], Sequence[str]], list[Call]]


class Linear(Kind):
    has_parameters = True
    numbers: tuple[str, ...] = ("",)  # what ends the names of each Linear's arrays: see `Home.number`

    def __init__(self, exercise: Exercise, cases: Sequence[Case], scope: Scope) -> None:
        super().__init__(exercise, cases, scope)
        self._scope = scope

    @property
    def array_roles(self) -> list[str]:
        return [role + number for number in self.numbers for role in ("weight", "bias")]

    def supplies(self) -> Supplies:
        return {
            "name": lambda given: None,
            "cache": lambda given: (given["x"], given["weight"], given["bias"]),
            "optimizer": self._optimizer,
        }

    def _optimizer(self, given: Given) -> Any:
        """The learner's own plain gradient descent, which knows their layer; or else a stand-in."""
        for definition in self._scope.definitions:
            if definition.kind == "class" and suggests(definition.name, "descent"):
                cls: Any = self._scope.load(definition)
                for call in bindings("", parameters(cls), (), (), common_settings)[:1]:
                    return call(cls, given)
        return Descent()

    def settings(self, parameter: Parameter) -> Sequence[str]:
        name, default = parameter.name, parameter.default
        if default is REQUIRED and suggests(name, "initializer"):
            return super().settings(parameter)
        if suggests(name, "bias") and (isinstance(default, bool) or (suggests(name, "flag") and default is REQUIRED)):
            return ["false" if self.stated.get("bias") == "none" or name.startswith("no") else "true"]
        if (
            suggests(name, "name")
            and default is not None
            and (default is REQUIRED or name.startswith(("act", "nonlin")))
        ):
            return or_default(parameter, "none", "word_linear", "word_none")
        if suggests(name, "input_shape"):
            return ["input_shape", "inputs", "batch_shape"]
        if default is REQUIRED and name.startswith("batch_s"):
            return ["batch"]
        if default is REQUIRED and suggests(name, "grads"):
            return ["grads"]
        return super().settings(parameter)

    def constructions(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        arrays = [p for p in found if p.default is REQUIRED and any(suggests(p.name, r) for r in ("weight", "params"))]
        given_arrays = bool(arrays) and not any(
            suggests(p.name, "initializer") or suggests(p.name, "scale") for p in arrays
        )
        ways = [self._from_sizes(owner, found), self._from_arrays(owner, found)]
        for way in reversed(ways) if given_arrays else ways:
            yield from way

    def _from_sizes(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        calls = [call for needs in self.size_needs() for call in bindings("", found, *needs, self.settings)[:6]]
        for call in list(dict.fromkeys(calls))[:16]:
            yield owner.but(build=call)

    def size_needs(self) -> Iterator[Offer]:
        yield ("inputs", "outputs"), ("inputs", "outputs")
        yield ("inputs", "outputs", "batch", "none"), ("inputs", "outputs")
        yield ("outputs", "sizes"), ()

    def _from_arrays(self, owner: Plan, found: list[Parameter]) -> Iterator[Plan]:
        sized = any(suggests(p.name, "outputs") or suggests(p.name, "inputs") for p in found)
        if sized and not any(suggests(p.name, "weight") for p in found):
            return
        for call, layouts in self._with_arrays(lambda roles, needs: bindings("", found, roles, needs, self.settings)):
            yield owner.but(build=call, supplies={**owner.supplies, **handed.supplies(layouts[0], self.numbers)})

    def _with_arrays(self, bind: Binder) -> Iterator[tuple[Call, list[homes.Layout]]]:
        """Each call that is handed the parameters, with each group of layouts."""
        weights = [role for role in self.array_roles if role.startswith("weight")]
        offers = [(self.array_roles, weights), *(([packing], [packing]) for packing in handed.PACKINGS)]
        if len(self.numbers) > 1:
            offers.append((["weights", "biases"], ["weights", "biases"]))
        for roles, needs in offers:
            for call in bind(roles, needs)[:6]:
                joined = weights[0] in call.roles and not any(role.startswith("bias") for role in call.roles)
                yield from ((call, layouts) for layouts in homes.layout_groups(separate=not joined))

    def setups(self, plan: Plan, methods: Methods) -> Iterator[Plan]:
        """Some layers make their parameters in a method of their own, or a function makes them for the layer."""
        sequences: list[tuple[Call, ...]] = [()]
        for method in sorted(methods.init, key=lambda name: "shape" not in name and "input" not in name)[:3]:
            found = methods.parameters(method)
            calls = [call for needs in self.size_needs() for call in bindings(method, found, *needs, self.settings)]
            calls += bindings(method, found, ("inputs",), (), self.settings)
            sequences = [(*done, call) for done in sequences for call in list(dict.fromkeys(calls))[:4]] or sequences
        setups = [(), *sequences[:8]] if plan.build else [*sequences[:8], ()]
        for setup in dict.fromkeys(setups):
            yield plan.but(setup=setup)

    def forwards(self, plan: Plan, methods: Methods, method: str, build: Builder) -> Iterator[list[Plan]]:
        made = ["params"] if plan.setup and not plan.build else []
        built_on_x = plan.build is not None and "x" in plan.build.roles
        plain = self.forward_calls(methods, method, ["x", *made], made if built_on_x else ["x", *made])
        if plan.setup and not plain:
            plain = self.forward_calls(methods, method, ["x", "params"], ["x"])
        for call in plain[:3]:
            if not set(call.roles) & {*self.array_roles, *handed.PACKINGS[1:]}:
                yield from self._with_own_arrays(self.with_forward(plan, methods, call), methods, build)

        def bind(roles: Sequence[str], needs: Sequence[str]) -> list[Call]:
            return self.forward_calls(methods, method, ["x", *roles], ["x", *needs])

        if not plan.setup:
            for call, layouts in self._with_arrays(bind):
                supplies = {**plan.supplies, **handed.supplies(layouts[0], self.numbers)}
                handing = self.with_forward(plan, methods, call).but(supplies=supplies)
                yield [handing.but(homes=handed.in_arguments(layout, self.numbers)) for layout in layouts]

    def _with_own_arrays(self, plan: Plan, methods: Methods, build: Builder) -> Iterator[list[Plan]]:
        if (trial := build(plan)) is None:
            return
        sizes = sizes_of(self.probe)
        found = homes.by_shape(trial.roots, sizes, self.numbers)
        if not found and (plan.build or (plan.copied and len(self.numbers) == 1)):
            late = build(plan.but(lazy=True))
            if late and (found := homes.by_shape(late.roots, sizes, self.numbers)):
                plan, trial = plan.but(lazy=True), late
        plan = plan.but(settings=_plain_descent(trial.layer))
        if found:
            yield [plan.but(homes=one) for one in found]
        elif len(self.numbers) == 1 and (plan.setup or not methods.init):
            yield from ([plan.but(homes=one) for one in group] for group in homes.by_name(trial.roots))
        if not found:
            yield [plan]  # only to learn whether forward is written at all

    def parameter_roles(self, plan: Plan) -> list[str]:
        """The roles by which forward got the parameters."""
        return [
            role for role in plan.forward.roles if role in (*self.array_roles, *handed.PACKINGS, "weights", "biases")
        ]

    def offers(self, plan: Plan, method: str, found: list[Parameter], trial: Trial) -> Iterator[Offer]:
        passed = self.parameter_roles(plan)
        needs = [] if plan.backward or stage(method) == "update" else ["grad_output"]
        if "cache" in trial.given:
            yield ["grad_output", "cache"], needs
            yield ["grad_output", "cache", *passed, "x"], [*needs, "cache"]
        elif any(suggests(p.name, "cache") for p in found) and "bias" in passed and "context" not in plan.forward.roles:
            yield ["grad_output", "cache"], needs
        yield ["grad_output", "x", *passed] if passed else ["grad_output", "rate", "x"], needs
        yield ["grad_output", "x", *passed, "output", "rate", "batch"], needs

    def gradients(self, trial: Trial, new: dict[Path, Array]) -> list[Fit]:
        plan = trial.plan
        if not plan.backward and not plan.autograd:
            return [Fit(plan, settled=True, clean=self.stated.get("gradients") == "none")]
        if plan.autograd:  # a parameter that forward never uses has no gradient at all
            places = {"grad_input": ("given", "x")} | {f"grad_weight{home.number}": home.weight for home in plan.homes}
            places |= {f"grad_bias{home.number}": home.bias for home in plan.homes if home.bias}
            return [Fit(plan.but(sources={role: Source((*path, "grad")) for role, path in places.items()}), True)]
        if "returns" in self.stated and plan.backward:
            order, returned = self.stated["returns"].split(","), ("backward", plan.backward[0].method)
            sources = {role.strip(): Source((*returned, index)) for index, role in enumerate(order)}
            return [Fit(plan.but(sources=sources), True)]
        if is_adaptive(trial, new):
            return [Fit(plan.but(uncallable=plan.backward[0].method), settled=True)]
        fits = [Fit(plan.but(sources=sources), clean) for sources, clean in ways_to_read(trial, new)]
        stepping = [fit for fit in fits if any(source.stepped for source in fit.plan.sources.values())]
        first = plan.backward[0].method
        if stepping and first and any("err" in p.name for p in parameters(getattr(trial.layer, first))):
            fits += [fit._replace(plan=fit.plan.but(ascends=True)) for fit in stepping]
        return fits

    def finish(self, plan: Plan, methods: Methods) -> Plan:
        """Adds what a training loop would call between two passes, and what counts the parameters."""
        used = {call.method for call in (plan.forward, *plan.backward)}
        steps = methods.update + methods.clear or [m for s in plan.sources.values() for m in methods.touching(s.path)]
        roles = ["rate", "batch", "params"] if "params" in plan.roles else ["rate", "batch"]
        between = [self._plain_call(methods, name, roles) for name in dict.fromkeys(steps) if name not in used]
        wipes = plan.autograd or (not methods.clear and self._is_cleared_outside(plan, methods))
        count = self._plain_call(methods, methods.count[0], ["inputs", "outputs"]) if methods.count else None
        conventions = {**plan.conventions, **self.hints(plan, methods)}
        return plan.but(between=tuple(filter(None, between)), wipes=wipes, count=count, conventions=conventions)

    def hints(self, plan: Plan, methods: Methods) -> dict[str, str]:
        """What the signatures leave open. With a hint, the judge may withhold a verdict, but never gives a pass."""
        found = [*(parameters(plan.owner) if plan.build else ()), *methods.parameters(plan.forward.method)]
        return {"activation": "optional"} if any(map(self._may_choose_activation, found)) else {}

    def _may_choose_activation(self, parameter: Parameter) -> bool:
        name, default = parameter.name, parameter.default
        if isinstance(default, bool) and not self.settings(parameter):  # as in `is_last=False`
            return True
        word = default if isinstance(default, str) else getattr(default, "__name__", type(default).__name__)
        return suggests(name, "activation") or not layers_named(f"{name} {word}").isdisjoint(ACTIVATIONS)

    def _is_cleared_outside(self, plan: Plan, methods: Methods) -> bool:
        names = [name for definition in self._scope.definitions for name in (definition.name, *definition.members)]
        if any("grad" in name and stage(name) == "clear" for name in names):
            return True
        # A gradient that lies beside its parameter, as in PyTorch, is for an optimiser or a model to clear.
        beside = [source.path[:-1] for source in plan.sources.values() if source.path[-1] == "grad"]
        if not beside or methods.update:
            return False
        if any(stage(name) == "update" or gives_both(name) or is_named(name, "network") for name in names):
            return True
        return not plan.lazy and bool(Methods(fetch(Trial(plan, self.probe).roots, beside[-1])).clear)

    def _plain_call(self, methods: Methods, name: str, roles: Sequence[str]) -> Call | None:
        return next(iter(bindings(name, methods.parameters(name), roles, (), self.settings)), None)


def _plain_descent(layer: object) -> tuple[tuple[Path, float], ...]:
    """Our learning rate, and no momentum or decay, for a layer that keeps its own."""
    numbers = [key for key, value in children(layer).items() if isinstance(value, float) and isinstance(key, str)]
    rates = [(("layer", key), RATE) for key in numbers if suggests(key, "rate")]
    return (*rates, *((("layer", key), 0.0) for key in numbers if rates and suggests(key, "zero")))
