"""Tries plans on a case whose sizes all differ, and keeps those under which the code runs and the shapes fit."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from layerlab.harness.calling.faults import FAILURES, is_learners
from layerlab.harness.calling.forms import BATCHES, SINGLES, Form, forms
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.observe import piece
from layerlab.harness.calling.plan import Plan, Trial
from layerlab.harness.calling.state import Path, walk
from layerlab.harness.conventions import agree
from layerlab.harness.find import Entry
from layerlab.harness.kinds.kind import Kind, Outcome
from layerlab.harness.records import Arrays
from layerlab.harness.scope import LoadError
from layerlab.tensors import Array

_MAX_PROBES = 1500
_MAX_PLANS = 24
_SCALAR_ONLY = ("truth value", "converted to Python scalars", "not supported between", "must be real number")


class Miss(NamedTuple):
    """A plan under which forward gave no output of the right shape."""

    plan: Plan
    failure: BaseException | None = None
    blank: bool = False  # it gave nothing at all


class Search:
    def __init__(self, kind: Kind, entry: Entry, torch: bool) -> None:
        self.kind, self.entry = kind, entry
        self.forms = [form for form in forms(kind.samples, torch) if kind.allows(form)]
        self.misses: list[Miss] = []
        self.unbuilt: list[Miss] = []
        self.uncallable = ""  # a backward function that no call fits
        self._probes = 0
        self._backward_failures: list[BaseException] = []

    def plans(self, owners: list[Plan]) -> list[Plan]:
        """The plans that remain for the first way of building the layer under which forward works."""
        for owner in owners:
            for built in self.kind.builds(owner):
                for plan, methods in self._set_up(built):
                    if found := self._with_build(plan, methods):
                        return found[:_MAX_PLANS]
        return self._on_square()

    def _set_up(self, plan: Plan) -> Iterator[tuple[Plan, Methods]]:
        trial = self._trial(plan, self.kind.probe)
        if trial is None:
            return
        loose = self.entry.loose and not plan.build and not plan.copied
        methods = Methods(trial.layer, self.entry.members if loose or not self.entry.loose else (), loose)
        for ready in self.kind.setups(plan, methods):
            yield ready, methods

    def _trial(self, plan: Plan, inputs: Arrays) -> Trial | None:
        self._probes += 1
        try:
            return Trial(plan, _first_piece(plan.form, inputs)) if self._probes < _MAX_PROBES else None
        except LoadError:
            raise
        except FAILURES as failure:
            (self.misses if plan.lazy else self.unbuilt).append(Miss(plan, failure))
            return None

    def _with_build(self, built: Plan, methods: Methods) -> list[Plan]:
        found: list[Outcome] = []
        start = len(self.misses)
        for method in self._forward_methods(methods):
            for form in self.forms:
                if self._worth_trying(form, found):
                    found += self._with_form(built.but(form=form), methods, method)
            if any(outcome.clean for outcome in found) or any(miss.blank for miss in self.misses[start:]):
                break
        plans = [outcome.plan for outcome in found]
        if plans and not any(plan.form.samples in (*BATCHES, "flat") for plan in plans):
            plans += self._on_square()  # it may be meant for batches, and broken for them
        return plans

    def _forward_methods(self, methods: Methods) -> list[str]:
        self.methods = methods
        stated = self.kind.stated_call("forward")
        return [stated.method] if stated else methods.forward

    def _worth_trying(self, form: Form, found: list[Outcome]) -> bool:
        clean = [outcome.plan.form for outcome in found if outcome.clean]
        if clean and self.kind.shapes_hide_form:
            return form.data == clean[0].data and not any(other.samples in SINGLES for other in clean)
        if form.samples == "scalar" and found and not clean:  # else a `dot` for a `*` would pass as scalar code
            return any(sign in str(failure) for failure in self._backward_failures for sign in _SCALAR_ONLY)
        if found and form.data != found[0].plan.form.data and not self._backward_failures:
            return False
        return not clean and not any(outcome.settled for outcome in found)

    def _with_form(self, plan: Plan, methods: Methods, method: str) -> list[Outcome]:
        found: list[Outcome] = []
        for group in self.kind.forwards(plan, methods, method, lambda plan: self._trial(plan, self.kind.probe)):
            if found and group[0].forward != found[0].plan.forward and not self.kind.shapes_hide_form:
                break
            allowed = [plan for plan in group if agree(self.kind.conventions(plan), self.kind.stated)]
            outcomes = [o for plan in allowed for p in self._outputs(plan, self.kind.probe) for o in self._finish(p)]
            if any(outcome.clean for outcome in outcomes):
                return outcomes
            found = found or outcomes
        return found

    def _on_square(self) -> list[Plan]:
        """Code with its axes mixed up runs only when all sizes are equal. Shapes then tell nothing."""
        suspects = [m.plan for m in self.misses if m.plan.form.samples in BATCHES and m.plan.form.data != "lists"]
        if self.kind.square is None:
            return []
        working = (p for plan in suspects[:_MAX_PLANS] for p in self._outputs(plan, self.kind.square, record=False))
        return [outcome.plan for plan in itertools.islice(working, 4) for outcome in self._finish(plan)]

    def _outputs(self, plan: Plan, inputs: Arrays, record: bool = True) -> list[Plan]:
        """The plan, once for each place where something of the output's shape appears."""
        misses = self.misses if record else []
        if (trial := self._trial(plan, inputs)) is None:
            return []
        try:
            trial.place().forward()
        except LoadError:
            raise
        except FAILURES as failure:
            misses.append(Miss(plan, failure, isinstance(failure, NotImplementedError)))
            return []
        returned = trial.roots["forward"]
        first = returned[0] if isinstance(returned, tuple) and returned else returned
        if _is_blank(first) and returned is not None:
            misses.append(Miss(plan.but(output=("forward", 0)), blank=True))
            return []
        arrays = _arrays(returned, ("forward",))
        paths = self.kind.outputs(trial, arrays)
        if not paths and (returned is None or returned is trial.layer or not arrays):
            paths = self.kind.outputs(
                trial, _arrays(trial.layer, ("layer",)) | _arrays(trial.given.get("context"), ("given", "context"))
            )
        if not paths:
            misses.append(Miss(plan.but(output=next(iter(arrays), ())), blank=returned is None))
        return [plan.but(output=path) for path in paths]

    def _finish(self, plan: Plan) -> list[Outcome]:
        """Adds the backward pass. If every call of it crashes, the likeliest stand, for the learner to see why."""
        trial = self._after_forward(plan, self.kind.probe) or self._after_forward(plan, self.kind.square)
        if trial is None:
            return []
        methods, guessed = self.kind.backward_methods(plan, self.methods, trial)
        crashed: list[Outcome] = []
        for index, method in enumerate(methods):
            calls = self.kind.backwards(plan, self.methods, method, trial)
            plans = [p for call in calls for p in self.kind.with_backward(plan, call)]
            plans = [p for p in plans if agree(self.kind.conventions(p), self.kind.stated)]
            failures = len(self._backward_failures)
            found = self._gradients(plans, self.kind.probe) or self._gradients(plans[:6], self.kind.square)
            if found:
                found = self._extended(found, methods[index + 1 :] + self.methods.update, trial)
                return found + [Outcome(plan)] * (method in guessed)
            if method not in guessed and not crashed:
                errors = self._backward_failures[failures:]
                blank = any(isinstance(error, NotImplementedError) for error in errors)
                if blank or any(is_learners(error) for error in errors[:1]):
                    crashed = [Outcome(p, settled=blank) for p in plans[:1]]
                    break
                self.uncallable = method or "backward"
        if crashed or self.uncallable:
            return crashed or [Outcome(plan.but(conventions={**plan.conventions, "uncallable": self.uncallable}))]
        return self._gradients([plan], self.kind.probe) or [Outcome(plan)]

    def _extended(self, found: list[Outcome], methods: list[str], trial: Trial) -> list[Outcome]:
        """Some code has a function for each gradient, or works them out only when it updates."""
        if any(outcome.clean for outcome in found):
            return [outcome for outcome in found if outcome.clean]
        plan = found[0].plan
        for method in dict.fromkeys(methods) if plan.homes else ():
            if any(call.method == method for call in plan.backward):
                continue
            calls = self.kind.backwards(plan, self.methods, method, trial)
            more = self._gradients([plan.but(backward=(*plan.backward, call)) for call in calls[:6]], self.kind.probe)
            if more:
                plan = max(more, key=lambda outcome: (outcome.clean, len(outcome.plan.sources))).plan
                found = found + [outcome for outcome in more if outcome.plan.backward == plan.backward]
                if any(outcome.clean for outcome in more):
                    break
        return found

    def _after_forward(self, plan: Plan, inputs: Arrays | None) -> Trial | None:
        trial = None if inputs is None else self._trial(plan, inputs)
        try:
            if trial:
                trial.place().forward()
        except FAILURES:
            return None
        return trial

    def _gradients(self, plans: list[Plan], inputs: Arrays | None) -> list[Outcome]:
        found = []
        for plan in plans[:_MAX_PLANS]:
            if (trial := self._after_forward(plan, inputs)) is None:
                continue
            before = _state(trial) if plan.backward or plan.autograd else {}
            try:
                trial.backward()
            except LoadError:
                raise
            except FAILURES as failure:
                self._backward_failures.append(failure)
                continue
            returned = "backward" if plan.backward or plan.autograd else "forward"
            seen: set[int] = set()
            new = {p: a for p, a in walk(trial.roots[returned], (returned,), seen) if a is not None}
            new |= {
                p: a for p, a in _state(trial, seen).items() if p not in before or before[p].tobytes() != a.tobytes()
            }
            outcomes = [
                o for o in self.kind.gradients(trial, new) if agree(self.kind.conventions(o.plan), self.kind.stated)
            ]
            found += [o if inputs is self.kind.probe else o._replace(clean=False) for o in outcomes]
        return found


def _first_piece(form: Form, inputs: Arrays) -> Arrays:
    pieces = form.pieces(inputs["x"])
    return inputs if pieces is None else piece(inputs, pieces[0])


def _is_blank(value: object) -> bool:
    return value is None or value is Ellipsis or value is NotImplemented or value is NotImplementedError


def _arrays(value: Any, path: Path, seen: set[int] | None = None) -> dict[Path, Array]:
    return {path: array for path, array in walk(value, path, seen) if array is not None}


def _state(trial: Trial, seen: set[int] | None = None) -> dict[Path, Array]:
    """Every array that the layer keeps, or that it was handed and could write a result into."""
    seen = set() if seen is None else seen
    state = _arrays(trial.layer, ("layer",), seen)
    for role in ("pairs", "params", "grads", "context", "cache", *(trial.plan.feeds[0][:1] * trial.plan.autograd)):
        if role in trial.given:
            state |= _arrays(trial.given[role], ("given", role), seen)
    return state
