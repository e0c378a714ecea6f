"""`lab.check`. The harness is imported on first use, so that connecting stays quick."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from layerlab.calls.alarms import ended_by_alarms
from layerlab.calls.base import Calls
from layerlab.errors import InvalidInput
from layerlab.layers import Layer, LeakyReLU, Linear

if TYPE_CHECKING:
    from layerlab.feedback import Report


class CheckCalls(Calls):
    @ended_by_alarms
    def check(
        self,
        *code: object,
        layer: str | Layer | Sequence[str] | None = None,
        entry: str = "",
        adapter: Callable[..., object] | Path | None = None,
        also: str | Sequence[str] = (),
        slope: float | None = None,
        stack: Sequence[int | str | Layer] = (),
        seed: int = 0,
        conventions: Mapping[str, str] | None = None,
        **stated: str,
    ) -> "Report":
        """Checks a learner's layers, and names their mistakes.

        code: classes, instances, functions or modules; or the paths of scripts and notebooks.
        layer: the layer to look for, under any name. Left out, every layer that the code names is checked.
        entry: the name of the class or function to check.
        adapter: a function that calls code which fits no convention, or a file that defines one named `adapter`.
        also: optional parts to add: "vector", "xavier", "param_count".
        slope: a leaky ReLU's slope below zero. Default 0.01.
        stack: a network's sizes and activations, as `[4, 5, "relu", 3]` or as layers.
        seed: the same seed draws the same cases.
        conventions: what to take as given and not probe for. Each may be a keyword too: `samples="columns"`.
        """
        from layerlab.calls.check_arguments import exercise_from, layer_names, scope_from
        from layerlab.calls.check_discovery import discover
        from layerlab.calls.check_exchange import Checker
        from layerlab.feedback import Report
        from layerlab.harness.program import Program
        from layerlab.harness.run import attempt

        if not code and adapter is None:
            raise InvalidInput("Give check() a class, an instance, functions, a module or a path.", "BAD_ARGUMENT")
        if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**64:
            raise InvalidInput(f"seed is a whole number from 0 to 2**64 - 1, not {seed!r:.40}.", "BAD_ARGUMENT")
        given = [layer, *stack] if isinstance(stack, list | tuple) else [layer]
        if slope is None:
            slope = next((item.slope for item in given if isinstance(item, LeakyReLU)), None)
        if any(isinstance(item, Linear) and not item.has_bias for item in given):
            stated.setdefault("bias", "none")
        options = exercise_from(entry, adapter, also, slope, stack, {**(conventions or {}), **stated})
        checker = Checker(self._connection, options, int(seed))
        layers = layer_names(layer or (["network"] if stack else []))
        if len(code) == 1 and isinstance(program := code[0], Program):
            if not layers:
                raise InvalidInput("Say which layer the program computes, as in layer='sigmoid'.", "BAD_ARGUMENT")
            return Report(*checker.check(layers, program.attempt))
        scope, live = scope_from(code), adapter if callable(adapter) else None
        if layers:
            return Report(*checker.check(layers, partial(attempt, scope, adapter=live)))
        return Report(*discover(checker, scope, live))
