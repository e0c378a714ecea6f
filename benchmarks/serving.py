"""Forward, Backward and many calls at once: layerlab, Triton, PyTorch RPC and the floor take turns."""

import statistics
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from benchmarks.contenders.work import MANY, SIZES
from benchmarks.figures import Rounds, ratio, spread, table, timed
from benchmarks.peers import KEEP_MEMORY, Contender, python_of, started

ROUNDS = 7
SECONDS = 0.6  # of one turn
PEERS = ("Triton", "PyTorch RPC")
HELD = "Best peer, held on cores"
CALLS = [f"{call} {size}" for call in ("forward", "backward") for size in SIZES]

Entry = tuple[str, str]  # whose, and which task


class Way(NamedTuple):
    contender: Contender
    configuration: str
    politely: bool | None = None  # given if the contender is held on cores, as layerlab holds itself

    def time(self, task: str, seconds: float) -> float:
        if self.politely is not None:
            self.contender.hold(self.politely)
        return float(self.contender.take_turn(task, self.configuration, seconds))


def run() -> None:
    with ExitStack() as stack:
        ways = _ways(stack)
        entries = sorted(ways, key=lambda entry: entry[1].partition(" ")[2] if entry[0] == "floor" else entry[1])
        fastest = {entry: _fastest(entry[1], ways[entry]) for entry in entries}
        times: dict[Entry, list[float]] = defaultdict(list)
        for turn in range(ROUNDS):
            for entry in reversed(entries) if turn % 2 else entries:
                times[entry].append(fastest[entry].time(entry[1], SECONDS))
    _report(times)
    rows = [[task, *(fastest[peer, task].configuration for peer in PEERS)] for task in CALLS]
    table(["Fastest configuration", *PEERS], rows)


def _ways(stack: ExitStack) -> dict[Entry, list[Way]]:
    ways: dict[Entry, list[Way]] = defaultdict(list)
    for name, python, *command in [
        ("layerlab", sys.executable, "sdk"),
        ("Triton", python_of("triton"), "triton_server"),
        ("PyTorch RPC", python_of("torch"), "pytorch_rpc", "shared-memory"),
        ("PyTorch RPC", python_of("torch"), "pytorch_rpc", "tcp"),
        ("floor", sys.executable, "floor"),
    ]:
        for held in [False] if name == "layerlab" else [False, True]:  # a second copy, since threads stay where put
            contender = stack.enter_context(started(python, *command, env={} if name == "layerlab" else KEEP_MEMORY))
            contender.freeze()
            for task, configurations in contender.greeting.items():
                if not held:
                    ways[name, task] += [Way(contender, each) for each in configurations]
                elif not task.endswith("L"):  # L needs every core
                    on_one_core = [each for each in configurations if each.endswith(("one thread", "stream"))]
                    ways[HELD if name in PEERS else name, task] += [
                        Way(contender, each, politely) for each in on_one_core for politely in (False, True)
                    ]
    del ways["layerlab", "batch"]  # forward_many needs no joining by hand
    return ways


def _fastest(task: str, ways: list[Way]) -> Way:
    """By a heat, and then a longer final."""
    for seconds, kept in (SECONDS / 8, 3), (SECONDS, 1):
        if len(ways) > kept:
            ways = sorted(ways, key=lambda way: way.time(task, seconds))[:kept]
    return ways[0]


def _report(times: dict[Entry, list[float]]) -> None:
    def best_peer(task: str) -> Rounds:
        return min((times[peer, task] for peer in PEERS), key=statistics.median)

    def floor(task: str) -> Rounds:
        return list(map(sum, zip(times["floor", f"echo {task}"], times["floor", f"products {task}"], strict=True)))

    def held(task: str, show: Callable[[Rounds], str], ours: Rounds) -> list[str]:
        return [show(rounds), ratio(rounds, ours)] if (rounds := times.get((HELD, task))) else ["", ""]

    def rate(rounds: Rounds) -> str:
        return f"{round(MANY / statistics.median(rounds), -2):,.0f} {spread(rounds)}"

    rows = []
    for task in CALLS:
        ours = times["layerlab", task]
        peers = [timed(times[peer, task]) for peer in PEERS]
        rows.append([task, timed(ours), *peers, ratio(best_peer(task), ours), *held(task, timed, ours)])
    table(["One call", "layerlab", *PEERS, "Best peer ÷ layerlab", HELD, "That ÷ layerlab"], rows)

    rows = []
    for task in CALLS:
        ours, both = times["layerlab", task], times["floor", f"both {task}"]
        apart = [timed(times["floor", f"{part} {task}"]) for part in ("echo", "products")]
        rows.append([task, *apart, ratio(ours, floor(task)), timed(both), ratio(ours, both)])
    table(["Floor", "Echo", "Products", "layerlab ÷ their sum", "Both in one call", "layerlab ÷ that"], rows)

    ours = times["layerlab", "many"]
    rows = [
        [
            *(title, rate(ours), *(rate(times[peer, task]) for peer in PEERS), ratio(best_peer(task), ours)),
            *held(task, rate, ours),
        ]
        for task, title in {"many": "peers' single calls", "batch": f"peers with {MANY} in a batch"}.items()
    ]
    table(["S calls a second", "forward_many", *PEERS, "layerlab ÷ best peer", HELD, "layerlab ÷ that"], rows)
    print(f"The floor is {rate(floor('many'))} a second, and layerlab has {ratio(floor('many'), ours)} of that.\n")
