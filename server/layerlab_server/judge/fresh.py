"""The optional parts that look at a newly built Linear: `xavier` and `param_count`."""

import math

from layerlab.harness.wording import error, say
from layerlab.tensors import Array
from layerlab.v1.report_pb2 import Finding
from layerlab_server.core import linear
from layerlab_server.judge.comparison import Comparison
from layerlab_server.judge.numbers import short

_SPREAD_TOLERANCE = 0.09


def fresh_layer(comparison: Comparison, part: str) -> list[Finding] | None:
    """None if the layer has nothing of the kind."""
    outputs, inputs = comparison.cases["fresh"].inputs["weight"].shape
    seen = comparison.results["fresh"].get("initial_weight" if part == "xavier" else part)
    if seen is None or not seen.size:
        return None
    if part == "xavier":
        return _xavier(seen, inputs, outputs)
    return _param_count(seen, inputs, outputs, has_bias=comparison.conventions.get("bias") != "none")


def _xavier(weight: Array, inputs: int, outputs: int) -> list[Finding]:
    spread, right = float(weight.std()), math.sqrt(2 / (inputs + outputs))
    centred = abs(weight.mean()) < right / 5
    if weight.size == inputs * outputs and centred and abs(spread / right - 1) <= _SPREAD_TOLERANCE:
        return []
    fact = say(
        "With {inputs} inputs and {outputs} outputs, the new weights have a mean of {mean} and a spread of {actual}; Xavier's are 0 and {expected}.",
        inputs=inputs,
        outputs=outputs,
        mean=short(weight.mean(), 2),
        actual=short(spread, 3),
        expected=short(right, 3),
    )
    if abs(spread / right**2 - 1) <= _SPREAD_TOLERANCE:
        mistake, why = "init_variance_as_spread", say("That is the variance. The spread is its square root.")
    elif not spread:
        mistake, why = "init_constant", say("Units that start alike get the same gradients, and stay alike for ever.")
    else:
        mistake = ""
        why = say("Xavier's spread depends on both sizes, so that signals keep their size forward and backward.")
    return [error(fact, why, part="xavier", mistake=mistake)]


def _param_count(said: Array, inputs: int, outputs: int, has_bias: bool) -> list[Finding]:
    count = linear.param_count(inputs, outputs, has_bias)
    if said.size == 1 and said.item() == count.total:
        return []
    fact = say(
        "With {inputs} inputs and {outputs} outputs it counts {actual} parameters, expected {expected}.",
        inputs=inputs,
        outputs=outputs,
        actual=short(said.flat[0], 12),
        expected=count.total,
    )
    if said.flat[0] - count.weights in (0, 1, inputs):
        why = say("Besides the weights, each output unit has one bias.")
        return [error(fact, why, part="param_count", mistake="param_count_bias")]
    return [error(fact, part="param_count")]
