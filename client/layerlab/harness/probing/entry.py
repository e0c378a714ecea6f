"""One candidate for a layer: probe for how to call it, run every case, or say why that cannot be done."""

import re
from collections.abc import Sequence
from functools import partial

from layerlab.harness.advice import when_uncallable
from layerlab.harness.calling.faults import fault, is_learners
from layerlab.harness.calling.observe import observe
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.watch import names_called
from layerlab.harness.conventions import ACTIVATIONS, LOSSES, ROLES
from layerlab.harness.find import Entry
from layerlab.harness.kinds.activation import Activation
from layerlab.harness.kinds.kind import Kind
from layerlab.harness.kinds.linear import Linear
from layerlab.harness.kinds.loss import Loss
from layerlab.harness.kinds.network import Network
from layerlab.harness.probing.bench import Bench, Miss
from layerlab.harness.probing.forward import ForwardSearch
from layerlab.harness.records import UNCALLABLE, UNWRITTEN, Attempt, Case, Observation, Reading
from layerlab.harness.scope import LoadError, Scope
from layerlab.harness.wording import error, note, printable, say
from layerlab.v1.check_pb2 import Exercise, Fault
from layerlab.v1.report_pb2 import Finding

_KINDS: dict[str, type[Kind]] = {
    "linear": Linear,
    "network": Network,
    **dict.fromkeys(ACTIVATIONS, Activation),
    **dict.fromkeys(LOSSES, Loss),
}


def try_entry(scope: Scope, exercise: Exercise, cases: Sequence[Case], entry: Entry) -> Attempt:
    name, file = entry.definition.name, entry.definition.file
    try:
        result = _call(scope, _KINDS[exercise.layer](exercise, cases, scope), cases, entry)
    except LoadError as failure:
        worth_telling = not entry.guessed or exercise.layer == "network"
        return Attempt(remarks=[failure.finding] if worth_telling else [])
    for reading in result.readings:
        # Nothing but the network takes several weights of just the stated sizes.
        certain = exercise.layer == "network" and "weight2" in cases[0].inputs and "gradients" in reading.conventions
        reading.entry, reading.file, reading.guessed = name, file, entry.guessed and not certain
    if others := [d.file for d in scope.definitions if d.name == name and d.file != file and result.readings]:
        values = {"name": name, "others": ", ".join(others), "file": file}
        result.remarks.append(note(say("{name} is also defined in {others}. The one in {file} was checked.", **values)))
    return result


def _call(scope: Scope, kind: Kind, cases: Sequence[Case], entry: Entry) -> Attempt:
    search = ForwardSearch(scope, kind, entry)
    if plans := search.plans():
        return Attempt([_reading(kind, plan, cases) for plan in plans], libraries=list(search.libraries))
    if entry.guessed or (entry.definition.kind == "value" and not search.bench.missed("forward")):
        return Attempt()
    return _without_output(kind, search.bench, cases, entry)


def _reading(kind: Kind, plan: Plan, cases: Sequence[Case]) -> Reading:
    reading = Reading(plan.described(), {case.name: observe(plan, case) for case in cases})
    for seen in reading.observations.values() if plan.uncallable else ():
        seen.faults["backward"] = Fault(kind=UNCALLABLE, message=printable(plan.uncallable))
    if isinstance(kind, Network):
        reading.uses = names_called(partial(observe, plan, cases[0]))
    return reading


def _without_output(kind: Kind, bench: Bench, cases: Sequence[Case], entry: Entry) -> Attempt:
    """Forward never gave an output. That is the learner's doing only if we are sure of having called it properly."""
    called = [miss for miss in bench.missed("forward") if miss.plan.homes or not kind.has_parameters]
    misses = bench.missed("forward") + bench.missed("build")
    if any(miss.blank for miss in misses):
        blank = Observation(faults={"forward": Fault(kind=UNWRITTEN)})
        return Attempt([Reading({}, {case.name: blank for case in cases})])
    if entry.loose and kind.has_parameters and misses and not any(m.failure or m.plan.homes for m in misses):
        return Attempt()  # `def linear(x)` is the identity
    called = [miss for miss in called if not set(miss.plan.forward.unnamed) & {"weight", "params", "target"}]
    # A network's output of another shape is its loss, its accuracy or its labels.
    misshapen = [m for m in called if m.plan.output and m.plan.form.data != "lists" and not isinstance(kind, Network)]
    crashed = [miss for miss in called[:1] if miss.failure and is_learners(miss.failure)]
    crashed += [miss for miss in misses if isinstance(miss.failure, NameError)]
    if blamed := misshapen or crashed:
        return Attempt([_reading(kind, blamed[0].plan, cases)])
    tried = called or bench.missed("signature") or misses
    return Attempt(remarks=[_cannot_call(kind.exercise, entry.definition.name, tried)])


def _cannot_call(exercise: Exercise, name: str, misses: list[Miss]) -> Finding:
    sentences = [say("We could not work out how to call {name}, so this is no verdict on it.", name=name)]
    if tried := dict.fromkeys(_spelt_out(name, miss.plan) for miss in misses):
        sentences.append(say("Tried: {calls}.", calls="; ".join(list(tried)[:4])))
    if first := next((fault(miss.failure) for miss in misses if miss.failure), None):
        sentences.append(
            say("The first try ended in {kind}: {message}", kind=first.kind, message=first.message.rstrip(".") + ".")
        )
    return error(*sentences, *when_uncallable(exercise, "forward"), frames=first.frames if first else ())


def _spelt_out(name: str, plan: Plan) -> str:
    calls = [f"{name}{plan.build}"] if plan.build else []
    calls += [str(call) for call in (*plan.setup, plan.forward) if call.method]
    # Only the roles that can be stated are shown by name.
    return re.sub(
        r"(?<=[(= ])[a-z_]+\d*(?=[,)])", lambda m: m[0] if _is_statable(m[0]) else "…", ".".join(calls) or name
    )


def _is_statable(role: str) -> bool:
    return role.rstrip("0123456789") in ROLES
