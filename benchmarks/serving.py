"""Forward, Backward and many calls at once: layerlab, Triton, PyTorch RPC and the floor take turns."""

import statistics
import sys
from collections import defaultdict
from contextlib import ExitStack

from benchmarks.contenders.work import MANY, SIZES
from benchmarks.figures import Rounds, ratio, spread, table, timed
from benchmarks.peers import KEEP_MEMORY, Contender, python_of, started

ROUNDS = 7
SECONDS = 0.25  # of one turn
PEERS = ("Triton", "PyTorch RPC")
CALLS = [f"{call} {size}" for call in ("forward", "backward") for size in SIZES]

Entry = tuple[str, str]  # whose, and which task


def run() -> None:
    with ExitStack() as stack:
        ways: dict[Entry, list[tuple[Contender, str]]] = defaultdict(list)
        for name, python, *command in [
            ("layerlab", sys.executable, "sdk"),
            ("Triton", python_of("triton"), "triton_server"),
            ("PyTorch RPC", python_of("torch"), "pytorch_rpc", "shared-memory"),
            ("PyTorch RPC", python_of("torch"), "pytorch_rpc", "tcp"),
            ("floor", sys.executable, "floor"),
        ]:
            contender = stack.enter_context(started(python, *command, env={} if name == "layerlab" else KEEP_MEMORY))
            contender.freeze()
            for task, configurations in contender.greeting.items():
                ways[name, task] += [(contender, configuration) for configuration in configurations]
        del ways["layerlab", "batch"]  # forward_many needs no joining by hand

        entries = sorted(ways, key=lambda entry: entry[1].partition(" ")[2] if entry[0] == "floor" else entry[1])
        fastest = {entry: _fastest(entry[1], ways[entry]) for entry in entries}
        times: dict[Entry, list[float]] = defaultdict(list)
        for turn in range(ROUNDS):
            for entry in reversed(entries) if turn % 2 else entries:
                contender, configuration = fastest[entry]
                times[entry].append(contender.take_turn(entry[1], configuration, SECONDS))
    _report(times)
    table(["Fastest configuration", *PEERS], [[task, *(fastest[peer, task][1] for peer in PEERS)] for task in CALLS])


def _fastest(task: str, ways: list[tuple[Contender, str]]) -> tuple[Contender, str]:
    """By a heat, and then a longer final."""
    for seconds, kept in (SECONDS / 3, 3), (SECONDS, 1):
        if len(ways) > kept:
            ways = sorted(ways, key=lambda way: way[0].take_turn(task, way[1], seconds))[:kept]
    return ways[0]


def _report(times: dict[Entry, list[float]]) -> None:
    def best_peer(task: str) -> Rounds:
        return min((times[peer, task] for peer in PEERS), key=statistics.median)

    def floor(task: str) -> Rounds:
        return list(map(sum, zip(times["floor", f"echo {task}"], times["floor", f"products {task}"], strict=True)))

    def rate(rounds: Rounds) -> str:
        return f"{round(MANY / statistics.median(rounds), -2):,.0f} {spread(rounds)}"

    rows = []
    for task in CALLS:
        ours = times["layerlab", task]
        rows.append([task, timed(ours), *(timed(times[peer, task]) for peer in PEERS), ratio(best_peer(task), ours)])
    table(["One call", "layerlab", *PEERS, "Best peer ÷ layerlab"], rows)

    rows = []
    for task in CALLS:
        ours, both = times["layerlab", task], times["floor", f"both {task}"]
        apart = [timed(times["floor", f"{part} {task}"]) for part in ("echo", "products")]
        rows.append([task, *apart, ratio(ours, floor(task)), timed(both), ratio(ours, both)])
    table(["Floor", "Echo", "Products", "layerlab ÷ their sum", "Both in one call", "layerlab ÷ that"], rows)

    ours = times["layerlab", "many"]
    rows = [
        [
            *(title, rate(ours), *(rate(times[peer, task]) for peer in PEERS), rate(floor("many"))),
            *(ratio(best_peer(task), ours), ratio(floor("many"), ours)),
        ]
        for task, title in {"many": "peers' single calls", "batch": f"peers with {MANY} in a batch"}.items()
    ]
    table(["S calls a second", "forward_many", *PEERS, "Floor", "layerlab ÷ best peer", "layerlab ÷ floor"], rows)
