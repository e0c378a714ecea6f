"""The search for how to call a backward pass, once forward works, and for where its results appear."""

from layerlab.harness.calling.faults import is_learners
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.paths import Path, arrays_in
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.trial import Trial
from layerlab.harness.kinds.kind import Fit, Kind
from layerlab.harness.probing.bench import Bench
from layerlab.harness.records import Arrays
from layerlab.tensors import Array

_MAX_CALLS = 12


class BackwardSearch:
    def __init__(self, kind: Kind, bench: Bench, methods: Methods) -> None:
        self.kind, self.bench, self.methods = kind, bench, methods

    def complete(self, plan: Plan) -> list[Fit]:
        """If every call crashes, the likeliest stands, so that the learner sees why."""
        kind, bench = self.kind, self.bench
        trial = bench.forward(plan, kind.probe) or (kind.square and bench.forward(plan, kind.square))
        if not trial:
            return []
        names, guessed = kind.backward_methods(plan, self.methods, trial)
        uncallable = ""
        for index, name in enumerate(names):
            start = len(bench.misses)
            if found := self._call(plan, name, trial):
                updates = self.methods.update or [
                    m for home in plan.homes[:1] for m in self.methods.touching(home.weight)
                ]
                later = [m for m in names[index + 1 :] + updates if m != plan.forward.method]
                found = self._extended(found, later, trial)
                return found + (self._gradients([plan], kind.probe) if guessed else [])
            for miss in bench.missed("backward", start)[:1] if not guessed else ():
                if miss.blank or (miss.failure and is_learners(miss.failure)):
                    return [Fit(miss.plan, settled=miss.blank)]
            if not guessed and not uncallable:
                failures = [f"{type(m.failure).__name__}: {m.failure}" for m in bench.missed("backward", start)[:1]]
                uncallable = ", ".join([name or "backward", *failures])
        if uncallable:
            return [Fit(plan.but(uncallable=uncallable))]
        return self._gradients([plan], kind.probe) or [Fit(plan)]

    def _call(self, plan: Plan, name: str, trial: Trial) -> list[Fit]:
        groups = [list(filter(self.kind.is_as_stated, g)) for g in self.kind.backwards(plan, self.methods, name, trial)]
        for inputs in filter(None, (self.kind.probe, self.kind.square)):
            for group in groups:
                if found := self._gradients(group, inputs):
                    return found
        return []

    def _extended(self, found: list[Fit], names: list[str], trial: Trial) -> list[Fit]:
        """Some code has a function for each gradient, or works them out only when it updates."""
        if any(fit.clean for fit in found):
            return [fit for fit in found if fit.clean]
        plan = found[0].plan
        for name in dict.fromkeys(names) if plan.homes else ():
            more = [] if any(call.method == name for call in plan.backward) else self._call(plan, name, trial)
            if more:
                plan = max(more, key=lambda fit: (fit.clean, len(fit.plan.sources))).plan
                found = found + [fit for fit in more if fit.plan.backward == plan.backward]
                if any(fit.clean for fit in more):
                    break
        return found

    def _gradients(self, plans: list[Plan], inputs: Arrays) -> list[Fit]:
        found = []
        for plan in plans[:_MAX_CALLS]:
            if (trial := self.bench.forward(plan, inputs)) is None:
                continue
            separate = bool(plan.backward or plan.autograd)  # or else forward has done it all
            before = _state(trial, set()) if separate else {}
            if not self.bench.backward(trial):
                continue
            seen: set[int] = set()
            root = "backward" if separate else "forward"
            new = arrays_in(trial.roots[root], (root,), seen)
            for path, array in _state(trial, seen).items():
                if path not in before or before[path].tobytes() != array.tobytes():
                    new[path] = array
            fits = [fit for fit in self.kind.gradients(trial, new) if self.kind.is_as_stated(fit.plan)]
            found += fits if inputs is self.kind.probe else [fit._replace(clean=False) for fit in fits]
        return found


def _state(trial: Trial, seen: set[int]) -> dict[Path, Array]:
    """Every array that the layer keeps, or that it was handed and could write a result into."""
    state = arrays_in(trial.layer, ("layer",), seen)
    inputs = [trial.plan.feeds[0][0]] if trial.plan.autograd else []
    for role in ("pairs", "params", "grads", "context", "cache", *inputs):
        if role in trial.given:
            state |= arrays_in(trial.given[role], ("given", role), seen)
    return state
