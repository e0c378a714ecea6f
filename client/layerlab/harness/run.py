"""One exercise from start to end: which of the learner's definitions to try, and which result to stand by."""

import contextlib
import io
import os
import random
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from layerlab.harness import adapter as adapters
from layerlab.harness.find import Entry, entries, is_named, layers_in
from layerlab.harness.live import Live
from layerlab.harness.probing.entry import try_entry
from layerlab.harness.records import MAX_READINGS, Attempt, Case
from layerlab.harness.scope import LoadError, Scope
from layerlab.harness.wording import error, note, say
from layerlab.v1.check_pb2 import Exercise

_turns: dict[int, "threading.RLock"] = {}


def attempt(
    scope: Scope,
    exercise: Exercise,
    cases: Sequence[Case],
    adapter: adapters.Adapter | None = None,
    searching: bool = False,
) -> Attempt:
    """When `searching`, nobody has said that the layer is there, so code counts only if it behaves like it."""

    def work() -> Attempt:
        with scope.preserved() if isinstance(scope, Live) else contextlib.nullcontext():
            if adapter or exercise.adapter:
                return adapters.attempt(adapter or adapters.from_source(exercise.adapter), scope, exercise, cases)
            return _attempt(scope, exercise, cases, searching)

    try:
        with _turn():
            return _contained(work)
    except LoadError as failure:
        return Attempt(remarks=[failure.finding])
    except Exception as failure:  # the learner's own failures are caught where their code is called
        return our_failure(failure)


def our_failure(failure: Exception) -> Attempt:
    """No verdict. A MemoryError is raised again: the code has used the memory up, which in a sandbox is a limit."""
    if isinstance(failure, MemoryError):
        raise failure
    values = {"kind": type(failure).__name__, "message": str(failure)[:200]}
    fact = say("The checker itself failed on this code, so this is no verdict on it. {kind}: {message}", **values)
    return Attempt(remarks=[error(fact)])


def out_of_memory() -> Attempt:
    """On the learner's own machine, where no limit was set."""
    return Attempt(remarks=[error(say("The memory ran out, so this is no verdict on the code."))])


class _Silence(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


def _turn() -> "threading.RLock":
    """What `_contained` sets aside is the whole process's, so threads take turns. A forked child starts afresh."""
    return _turns.setdefault(os.getpid(), threading.RLock())


def _contained(work: Callable[[], Attempt]) -> Attempt:
    """The learner's code prints nothing, reads no input, and leaves the random generators as they were.

    Not a context manager, whose exit Ctrl-C can skip.
    """
    torch = sys.modules.get("torch")
    streams, states = (sys.stdin, sys.stdout, sys.stderr), (random.getstate(), np.random.get_state())
    try:
        sys.stdin = sys.stdout = sys.stderr = _Silence()
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), contextlib.ExitStack() as more:
            if torch:
                more.enter_context(torch.random.fork_rng([]))
                more.enter_context(torch.enable_grad())
            return work()
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
        random.setstate(states[0])
        np.random.set_state(states[1])


def _attempt(scope: Scope, exercise: Exercise, cases: Sequence[Case], searching: bool) -> Attempt:
    layer, unread = exercise.layer, [finding for finding, _ in scope.problems]
    broken = [f for f, names in scope.problems if any(is_named(n, layer) or n == exercise.entry for n in names)]
    tried: list[tuple[Entry, Attempt]] = []
    for entry in _candidates(scope, exercise, searching):
        named = [result for other, result in tried if not other.guessed]
        # What is named after a network often only trains one.
        settled = any(_has_backward(result) or (layer != "network" and _has_no_output(result)) for result in named)
        if entry.guessed and (broken or settled):
            break
        tried.append((entry, try_entry(scope, exercise, cases, entry)))
        if not entry.guessed and _has_backward(tried[-1][1]):
            del tried[:-1]
            break

    ran = [result for _, result in tried if result.readings]
    ran.sort(key=lambda result: (result.readings[0].guessed, _has_no_output(result)))
    del ran[1 : sum(not result.readings[0].guessed for result in ran)]  # of those that are named, the likeliest stands
    if broken and not any(map(_has_backward, ran)):
        return Attempt(remarks=broken)
    if not ran:
        remarks = next((result.remarks for _, result in tried if result.remarks), [] if searching else unread)
        return Attempt(remarks=remarks)
    readings = [reading for result in ran for reading in result.readings][:MAX_READINGS]
    notes = [note(*finding.sentences, frames=finding.frames) for finding in unread]
    return Attempt(readings, ran[0].remarks + notes, sorted(ran[0].libraries))


def _candidates(scope: Scope, exercise: Exercise, searching: bool) -> Iterator[Entry]:
    """Code that is not named after the layer is still held to it if the user picked it, or it is all that there is."""
    found = entries(scope, exercise.layer, exercise.entry)
    first = next(found, None)
    picked = isinstance(scope, Live) and scope.picked and not searching
    if first is None and picked and not exercise.entry:
        first = next(entries(scope, exercise.layer, scope.definitions[0].name))
    if first is None:
        return
    if first.guessed and not searching:
        others = list(found)
        only = not layers_in(scope) and all(other.definition.kind != first.definition.kind for other in others)
        methods = [name for name in first.definition.members if name != "__init__"]
        alone = only and (first.loose or len(methods) > 1 or len(scope.definitions) == 1)
        first, found = first._replace(guessed=not (picked or alone)), iter(others)
    yield first
    yield from found


def _has_no_output(result: Attempt) -> bool:
    """Whether it was called, and is unwritten or crashes."""
    observations = [seen for reading in result.readings for seen in reading.observations.values()]
    return bool(observations) and not any("output" in seen.results for seen in observations)


def _has_backward(result: Attempt) -> bool:
    """One that crashes counts too: no other entry may stand in for it."""
    return any({"gradients", "backward"} & reading.conventions.keys() for reading in result.readings)
