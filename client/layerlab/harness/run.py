"""One exercise from start to end: find the code, probe for how to call it, and run every case."""

import contextlib
import io
import random
import sys
import warnings
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from layerlab.harness import adapter as adapters
from layerlab.harness.calling.faults import fault, is_learners, names_called
from layerlab.harness.calling.observe import observe
from layerlab.harness.calling.plan import Plan
from layerlab.harness.conventions import ACTIVATIONS, LOSSES
from layerlab.harness.find import Entry, entries, is_named, layers_in
from layerlab.harness.kinds.activation import Activation
from layerlab.harness.kinds.kind import Kind
from layerlab.harness.kinds.linear import Linear
from layerlab.harness.kinds.loss import Loss
from layerlab.harness.kinds.network import Network
from layerlab.harness.live import Live
from layerlab.harness.probing.bench import Bench, Miss
from layerlab.harness.probing.forward import Search
from layerlab.harness.records import MAX_READINGS, UNCALLABLE, UNWRITTEN, Attempt, Case, Observation, Reading
from layerlab.harness.scope import LoadError, Scope
from layerlab.harness.wording import error, note, say
from layerlab.v1.check_pb2 import Exercise, Fault
from layerlab.v1.report_pb2 import SEVERITY_NOTE, Finding

__all__ = ["attempt", "layers_in"]

_KINDS: dict[str, type[Kind]] = {
    "linear": Linear,
    "network": Network,
    **dict.fromkeys(ACTIVATIONS, Activation),
    **dict.fromkeys(LOSSES, Loss),
}


def attempt(
    scope: Scope,
    exercise: Exercise,
    cases: Sequence[Case],
    adapter: adapters.Adapter | None = None,
    searching: bool = False,
) -> Attempt:
    """When `searching`, nobody has said that the layer is there, so code counts only if it behaves like it."""
    with _contained(), scope.preserved() if isinstance(scope, Live) else contextlib.nullcontext():
        try:
            if adapter or exercise.adapter:
                return adapters.attempt(
                    adapter or adapters.from_source(exercise.adapter), scope, cases, exercise.conventions
                )
            return _attempt(scope, exercise, cases, searching)
        except LoadError as failure:
            return Attempt(remarks=[failure.finding])


class _Silence(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """The learner's code prints nothing, reads no input, and leaves the random generators as they were."""
    torch = sys.modules.get("torch")
    streams, states = (sys.stdin, sys.stdout, sys.stderr), (random.getstate(), np.random.get_state())
    sys.stdin = sys.stdout = sys.stderr = _Silence()
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            torch.random.fork_rng([]) if torch else contextlib.nullcontext(),
        ):
            yield
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        random.setstate(states[0])
        np.random.set_state(states[1])


def _attempt(scope: Scope, exercise: Exercise, cases: Sequence[Case], searching: bool) -> Attempt:
    found = entries(scope, exercise.layer, exercise.entry)
    chosen = isinstance(scope, Live) and scope.chosen and not searching
    if chosen and not found:
        found = entries(scope, exercise.layer, scope.definitions[0].name)
    # Code that is not named after the layer is still held to it when it is all that there is.
    alone = (
        not searching
        and not layers_in(scope)
        and len({e.definition for e in found if e.definition.kind == found[0].definition.kind}) == 1
    )
    named = [entry for entry in found if not entry.guessed]
    broken = [
        finding
        for finding, names in scope.problems
        if any(is_named(name, exercise.layer) or name == exercise.entry for name in names)
    ]
    if broken and not named:
        return Attempt(remarks=broken)

    attempts: list[Attempt] = []
    for entry in found:
        if (
            entry.guessed
            and named
            and any(map(_has_output if exercise.layer == "network" else _has_readings, attempts))
        ):
            break
        trusted = not entry.guessed or ((chosen or alone) and entry is found[0])
        attempts.append(_try(scope, exercise, cases, entry, trusted))
        if not entry.guessed and _has_gradients(attempts[-1]):
            attempts = attempts[-1:]
            break
    ran = sorted(filter(_has_readings, attempts), key=lambda result: not _has_output(result))
    if ran and not ran[0].readings[0].guessed and named:
        ran = ran[:1]
    unread = [finding for finding, _ in scope.problems]
    if not ran:
        return Attempt(
            remarks=next((result.remarks for result in attempts if result.remarks), []) or unread * (not searching)
        )
    readings = [reading for result in ran for reading in result.readings][:MAX_READINGS]
    if broken and not any(map(_has_gradients, ran)):
        return Attempt(remarks=broken)  # the backward function is the unreadable one
    notes = [Finding(severity=SEVERITY_NOTE, sentences=f.sentences, frames=f.frames) for f in unread]
    return Attempt(readings, ran[0].remarks + notes, sorted({name for result in ran for name in result.libraries}))


def _has_readings(result: Attempt) -> bool:
    return bool(result.readings)


def _has_output(result: Attempt) -> bool:
    return any("output" in seen.results for reading in result.readings for seen in reading.observations.values())


def _has_gradients(result: Attempt) -> bool:
    """Or a backward function that crashes, for which no other entry may stand in."""
    return any({"gradients", "backward"} & set(reading.conventions) for reading in result.readings)


def _try(scope: Scope, exercise: Exercise, cases: Sequence[Case], entry: Entry, trusted: bool) -> Attempt:
    definition = entry.definition
    try:
        result = _call(scope, exercise, cases, entry, trusted)
    except LoadError as failure:
        return Attempt(remarks=[failure.finding] * (trusted and definition.kind != "value"))
    for reading in result.readings:
        reading.entry, reading.file, reading.guessed = definition.name, definition.file, not trusted
    others = [d.file for d in scope.definitions if d.name == definition.name and d.file != definition.file]
    if others and result.readings:
        choice = say(
            "{name} is also defined in {others}. The one in {file} was checked.",
            name=definition.name,
            others=", ".join(others),
            file=definition.file,
        )
        result.remarks.append(note(choice))
    return result


def _call(scope: Scope, exercise: Exercise, cases: Sequence[Case], entry: Entry, trusted: bool) -> Attempt:
    kind = _KINDS[exercise.layer](exercise, cases, scope)
    search = Search(scope, kind, entry)
    if plans := search.plans():
        used = {entry.definition.name} | {call.method for plan in plans for call in plan.backward if entry.loose}
        definitions = [d for d in scope.definitions if d.name in used and d.file == entry.definition.file]
        libraries = [name for definition in definitions for name in scope.libraries(definition)]
        return Attempt([_reading(kind, plan, cases) for plan in plans], [], libraries)
    if not trusted or (entry.definition.kind == "value" and not search.bench.missed("forward")):
        return Attempt()
    return _without_output(kind, search.bench, cases, entry.definition.name)


def _reading(kind: Kind, plan: Plan, cases: Sequence[Case]) -> Reading:
    reading = Reading(kind.conventions(plan), {case.name: observe(plan, case) for case in cases})
    for seen in reading.observations.values() if plan.uncallable else ():
        seen.faults["backward"] = Fault(kind=UNCALLABLE, message=plan.uncallable)
    if kind.exercise.layer == "network":
        reading.uses = names_called(partial(observe, plan, cases[0]))
    return reading


def _without_output(kind: Kind, bench: Bench, cases: Sequence[Case], name: str) -> Attempt:
    """Forward never gave an output. That is the learner's doing only if we are sure of having called it properly."""
    called, misses = bench.missed("forward"), bench.missed("forward") + bench.missed("build")
    if any(miss.blank for miss in misses):
        blank = Observation(faults={"forward": Fault(kind=UNWRITTEN)})
        return Attempt([Reading({}, {case.name: blank for case in cases})])
    misshapen = [miss for miss in called if miss.plan.output and miss.plan.form.data != "lists"]
    crashed = [miss for miss in called[:1] if miss.failure and is_learners(miss.failure)]
    crashed += [miss for miss in misses if isinstance(miss.failure, NameError)]
    if blamed := misshapen or crashed:
        return Attempt([_reading(kind, blamed[0].plan, cases)])
    return Attempt(remarks=[_cannot_call(name, misses)])


def _cannot_call(name: str, misses: list[Miss]) -> Finding:
    tried = dict.fromkeys(
        f"{name}{miss.plan.build or ''}" + f".{miss.plan.forward}" * bool(miss.plan.forward.method) for miss in misses
    )
    sentences = [say("We could not work out how to call {name}, so this is no verdict on it.", name=name)]
    first = next((fault(miss.failure) for miss in misses if miss.failure), None)
    if tried:
        sentences.append(say("Tried: {calls}.", calls="; ".join(list(tried)[:4])))
    if first:
        sentences.append(say("The first try ended in {kind}: {message}", kind=first.kind, message=first.message))
    sentences.append(
        say(
            'State how it is called, as in build="(inputs, outputs)" and forward="run(x)", or give an adapter function.'
        )
    )
    return error(*sentences, frames=first.frames if first else ())
