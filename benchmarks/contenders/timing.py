"""A contender's side of the serving benchmark: it lists its ways to do each task, and then times them to order."""

import json
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from benchmarks.contenders.work import MANY, SIZES, Array, check, right_answer, work
from benchmarks.figures import typical_seconds

Tasks = dict[str, dict[str, Callable[[], Any]]]  # by task, then by configuration


class Way(NamedTuple):
    """One configuration of a contender."""

    call: Callable[..., list[Array]]  # (size, x), or (size, x, grad_output)
    many: Callable[[Sequence[Array]], list[Array]]  # separate forward calls on S, all under way at once

    def batch(self, inputs: Sequence[Array]) -> list[Array]:
        """The same, joined by the caller into one call."""
        return list(self.call("S", np.concatenate(inputs))[0].reshape(len(inputs), len(inputs[0]), -1))


def checked(ways: Mapping[str, Way]) -> Tasks:
    """Raises unless every configuration gives the right answers."""
    tasks: Tasks = {}

    def add(task: str, method: str, arguments: Sequence[object], right: list[Array]) -> None:
        tasks[task] = {name: partial(getattr(way, method), *arguments) for name, way in ways.items()}
        for call in tasks[task].values():
            check(call(), right)

    for size in SIZES:
        *_, x, grad_output = work(size)
        add(f"forward {size}", "call", [size, x], right_answer(size, x))
        add(f"backward {size}", "call", [size, x, grad_output], right_answer(size, x, grad_output))
    inputs = [work("S").x + step / MANY for step in range(MANY)]
    for method in ("many", "batch"):
        add(method, method, [inputs], [right_answer("S", x)[0] for x in inputs])
    return tasks


def take_orders(tasks: Tasks) -> None:
    print(json.dumps({task: list(ways) for task, ways in tasks.items()}), flush=True)
    for line in sys.stdin:
        task, way, seconds = json.loads(line)
        print(typical_seconds(tasks[task][way], seconds, fewest=4), flush=True)
