"""The search for how to build a layer and call its forward pass."""

import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec

from layerlab.harness.calling.arguments import Call, parameters
from layerlab.harness.calling.forms import BATCHES, SINGLES, Form, forms
from layerlab.harness.calling.methods import Methods, as_object
from layerlab.harness.calling.paths import arrays_in
from layerlab.harness.calling.plan import Plan
from layerlab.harness.find import Entry, Functions, is_named
from layerlab.harness.glance import has_effects, makes_functions
from layerlab.harness.kinds.kind import Fit, Kind
from layerlab.harness.names import stage, suggests
from layerlab.harness.probing.backward import BackwardSearch
from layerlab.harness.probing.bench import Bench, Miss
from layerlab.harness.records import Arrays
from layerlab.harness.scope import Definition, Scope

_MAX_PLANS = 24
_BLANKS = (None, Ellipsis, NotImplemented, NotImplementedError)
_SIGNS_OF_SCALAR_CODE = ("truth value", "converted to Python scalars", "not supported between", "must be real number")


class ForwardSearch:
    def __init__(self, scope: Scope, kind: Kind, entry: Entry) -> None:
        self.kind, self.entry, self.bench = kind, entry, Bench()
        self._owners = _owners(scope, kind, entry)
        backward = [name for name in entry.members if entry.loose and stage(name) in ("backward", "derivative")][:1]
        used = [entry.definition, *(d for d in scope.definitions if d.name in backward)]
        self.libraries = frozenset[str]().union(*map(scope.libraries, used))
        data = _kinds_of_data(scope, entry, self.libraries)
        self._forms = [form for form in forms(kind.samples, data) if kind.allows(form)]

    def plans(self) -> list[Plan]:
        """The plans that remain for the first way of building the layer under which forward works."""
        fallback: list[Plan] = []
        for built, methods in self._built():
            start = len(self.bench.misses)
            found = self._with_build(built, methods)
            suspects = [] if any(plan.form.samples in BATCHES for plan in found) else self._on_square(methods, start)
            plans = [self.kind.finish(plan, methods) for plan in (found + suspects)[:_MAX_PLANS]]
            if found:
                return plans
            fallback = fallback or plans
        return fallback

    def _built(self) -> Iterator[tuple[Plan, Methods]]:
        for plan in itertools.chain.from_iterable(map(self.kind.builds, self._owners)):
            if trial := self.bench.build(plan, self.kind.probe):
                loose = isinstance(plan.owner, Functions)
                methods = Methods(trial.layer, self.entry.members if loose == self.entry.loose else (), loose)
                yield from ((ready, methods) for ready in self.kind.setups(plan, methods))

    def _with_build(self, built: Plan, methods: Methods) -> list[Plan]:
        found: list[Fit] = []
        start, stated = len(self.bench.misses), self.kind.stated_call("forward")
        for method in [stated.method] if stated else methods.forward:
            for form in self._forms:
                if self._worth_trying(form, found):
                    found += self._with_form(built.but(form=form), methods, method)
            if len(self.bench.misses) == start and not found:  # no call fits it
                own = Call(method, tuple(parameter.name for parameter in methods.parameters(method)))
                self.bench.misses.append(Miss(built.but(forward=own), "signature"))
            ran = any(fit.plan.sources or fit.clean for fit in found)
            if ran or any(miss.blank for miss in self.bench.misses[start:]):
                break
        return [fit.plan for fit in found]

    def _on_square(self, methods: Methods, since: int) -> list[Plan]:
        """Code with its axes mixed up takes a batch only when all sizes are equal. Shapes then tell nothing."""
        if (square := self.kind.square) is None:
            return []
        suspects = [miss.plan for miss in self.bench.missed("forward", since) if miss.plan.form.samples in BATCHES]
        running = itertools.islice((p for plan in suspects[:_MAX_PLANS] for p in self._outputs(plan, square)), 4)
        return [fit.plan for fit in self._with_backward(running, methods)]

    def _with_backward(self, plans: Iterable[Plan], methods: Methods) -> list[Fit]:
        search = BackwardSearch(self.kind, self.bench, methods)
        return [fit for plan in plans for fit in search.complete(plan)]

    def _worth_trying(self, form: Form, found: list[Fit]) -> bool:
        clean = [fit.plan.form for fit in found if fit.clean]
        crashes = [str(miss.failure) for miss in self.bench.missed("backward") if miss.plan.form.data != "lists"]
        if not found:  # what takes a batch and gives the wrong shape is not scalar code
            return form.samples != "scalar" or not any(miss.plan.output for miss in self.bench.missed("forward"))
        if form.samples == "scalar":  # or else a `dot` in place of a `*` would pass as scalar code
            return not clean and any(sign in crash for crash in crashes for sign in _SIGNS_OF_SCALAR_CODE)
        if form.data != found[0].plan.form.data:
            return not clean and bool(crashes) and not any(fit.plan.sources for fit in found)
        if self.kind.shapes_hide_form and form.samples in ("row", "column"):
            takes_vector = any(fit.plan.form.samples == "vector" for fit in found)
            if not takes_vector:  # it names an axis, so if it takes a batch then batches are meant
                return not clean
            is_column = form.samples == "column" and self.kind.exercise.layer == "softmax"  # `.T` leaves a vector alone
            return is_column or not any(other.samples in SINGLES for other in clean)
        if self.kind.shapes_hide_form:
            return True
        return not clean and not any(fit.settled for fit in found)

    def _with_form(self, plan: Plan, methods: Methods, method: str) -> list[Fit]:
        found: list[Fit] = []
        for group in self.kind.forwards(plan, methods, method, partial(self.bench.build, inputs=self.kind.probe)):
            if found and group[0].forward != found[0].plan.forward:
                break
            running = [
                p for plan in filter(self.kind.is_as_stated, group) for p in self._outputs(plan, self.kind.probe)
            ]
            fits = self._with_backward(running, methods)
            if any(fit.clean for fit in fits):
                return fits
            found = found or fits
        return found

    def _outputs(self, plan: Plan, inputs: Arrays) -> list[Plan]:
        """The plan, once for each place where something of the output's shape appears."""
        if (trial := self.bench.forward(plan, inputs)) is None:
            return []
        returned = trial.roots["forward"]
        first = returned[0] if isinstance(returned, tuple) and returned else returned
        blank = any(first is value for value in _BLANKS)
        arrays = {} if blank else arrays_in(returned, ("forward",))
        paths = self.kind.outputs(trial, arrays)
        if not paths and not plan.hands_parameters and (returned is None or returned is trial.layer):
            kept = arrays_in(trial.layer, ("layer",)) | arrays_in(trial.given.get("context"), ("given", "context"))
            placed = {path for home in plan.homes for path in (home.weight, home.bias)}
            paths = self.kind.outputs(trial, {path: array for path, array in kept.items() if path not in placed})
        if self.kind.has_parameters and not plan.homes:  # with nowhere to put them, an output means nothing
            self.bench.misses.append(Miss(plan, "build", blank=blank and not paths))
            return []
        if not paths:
            self.bench.misses.append(Miss(plan.but(output=next(iter(arrays), ())), "forward", blank=blank))
        return [plan.but(output=path) for path in paths]


def _kinds_of_data(scope: Scope, entry: Entry, libraries: frozenset[str]) -> list[str]:
    if any(name.startswith("torch") for name in libraries):
        return ["torch", "torch64", "numpy"]
    # Code that only calls methods of its tensors uses no name from PyTorch, but its file imports it.
    imported = scope.libraries(Definition("torch", "value", entry.definition.file))
    return ["numpy", "torch"] if imported and find_spec("torch") else ["numpy"]


def _owners(scope: Scope, kind: Kind, entry: Entry) -> list[Plan]:
    """What has the layer's functions: a class, the file, what a factory returns, or an instance."""
    value = scope.load(entry.definition)
    if (entry.guessed or kind.exercise.layer == "network") and has_effects(value):
        return []
    if isinstance(value, dict):  # a table of activations, by name
        value = next((item for key, item in value.items() if is_named(str(key), kind.exercise.layer)), value)
    plan = Plan(value, kind.supplies())
    if isinstance(value, type):
        return [plan.but(build=Call(""))]
    is_function = hasattr(value, "__name__") or isinstance(value, partial)
    if callable(value) and is_function and value is scope.load(entry.definition):
        if any(stage(name) in ("backward", "derivative") for name in getattr(value, "__dict__", ())):
            return [plan.but(owner=as_object(value), copied=True)]  # its derivative hangs on it
        is_init = stage(entry.definition.name) == "init"
        in_file = [] if is_init else [plan.but(owner=Functions(scope, scope.definitions))]
        factory = [plan.but(build=Call(""))] if makes_functions(value) else []
        takes_size = kind.has_parameters and any(suggests(parameter.name, "outputs") for parameter in parameters(value))
        return factory + in_file if takes_size else in_file + factory
    instance = [plan.but(owner=as_object(value), copied=True)]
    anew = [plan.but(owner=type(value), build=Call(""))]
    # A Linear's own sizes are not those of the cases, and a network's may not be.
    return {"linear": anew + instance, "network": instance + anew}.get(kind.exercise.layer, instance)
