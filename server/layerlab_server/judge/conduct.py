"""What is judged besides the numbers: side effects, batches, and a new layer's parameters."""

import math
from collections.abc import Iterator

from layerlab.harness.wording import error, note, say
from layerlab.v1.report_pb2 import Finding
from layerlab_server.core import linear
from layerlab_server.judge.comparison import Comparison
from layerlab_server.judge.numbers import short

_SPREAD_TOLERANCE = 0.09


def side_effects(comparison: Comparison) -> Iterator[Finding]:
    overwritten = {
        role for results in comparison.results.values() for role in results if role.startswith("overwritten_")
    }
    if "overwritten_x" in overwritten:
        yield error(
            say("After the call, the caller's input array holds other numbers."),
            say(
                "The layer before still needs that array. Giving it a second name does not copy it, so write the result into a new one."
            ),
            part="robustness",
            mistake="mutates_input",
        )
    elif overwritten & {"overwritten_output", "overwritten_earlier_output"}:
        yield error(
            say("An output that was already handed to the caller is overwritten afterwards."),
            say("The next layer still needs that array. Write later results into a new one."),
            part="robustness",
            mistake="mutates_input",
        )
    if "overwritten_grad_output" in overwritten:
        yield note(
            say("backward overwrites the upstream gradient that it was given."),
            say("That is harmless in a plain stack, but not once a second layer needs the same gradient."),
            part="robustness",
            mistake="mutates_upstream",
        )


def rulings(comparison: Comparison) -> Iterator[Finding]:
    """Conventions that well-known courses teach, but that are worth a word, or that an assignment has to allow."""
    kind, conventions = comparison.kind, comparison.conventions
    if conventions.get("samples") == "one" and "samples" not in kind.stated:
        fact = say("It works on one sample at a time, but not on a batch.")
        if kind.exercise.for_marks:
            yield error(
                fact, say("This assignment asks for code that takes a batch."), part="output", mistake="one_sample_only"
            )
        else:
            yield note(
                fact,
                say("That is fine here; an assignment may ask for batches."),
                part="output",
                mistake="one_sample_only",
            )
    averaged = conventions.get("reduction") == "mean" and "grad_weight" in kind.gradients and "loss" not in conventions
    if averaged and "reduction" not in kind.stated:
        yield note(
            say("The weight and bias gradients are divided by the batch size, and the input gradient is not."),
            say(
                "Some courses put the loss's mean here. That is right as long as the loss does not divide as well; an assignment may ask for the plain sum."
            ),
            part="grad_weight",
            mistake="grad_averaged",
        )


def fresh_layer(comparison: Comparison, part: str) -> list[Finding] | None:
    """The findings on `xavier` or `param_count`; None if the layer has nothing of the kind."""
    results = comparison.results["fresh"]
    outputs, inputs = comparison.cases["fresh"].inputs["weight"].shape
    seen = results.get("initial_weight" if part == "xavier" else part)
    if seen is None or not seen.size:
        return None
    if part == "xavier":
        spread, right = float(seen.std()), math.sqrt(2 / (inputs + outputs))
        if (
            seen.size == inputs * outputs
            and abs(spread / right - 1) <= _SPREAD_TOLERANCE
            and abs(seen.mean()) < right / 5
        ):
            return []
        fact = say(
            "With {inputs} inputs and {outputs} outputs, the new weights have a mean of {mean} and a spread of {actual}; Xavier's are 0 and {expected}.",
            inputs=inputs,
            outputs=outputs,
            mean=short(seen.mean(), 2),
            actual=short(spread, 3),
            expected=short(right, 3),
        )
        if abs(spread / right**2 - 1) <= _SPREAD_TOLERANCE:
            return [
                error(
                    fact,
                    say("That is the variance. The spread is its square root."),
                    part=part,
                    mistake="init_variance_as_spread",
                )
            ]
        if not spread:
            return [
                error(
                    fact,
                    say("Units that start alike get the same gradients, and stay alike for ever."),
                    part=part,
                    mistake="init_constant",
                )
            ]
        return [
            error(
                fact,
                say("Xavier's spread depends on both sizes, so that signals keep their size forward and backward."),
                part=part,
            )
        ]
    count = linear.param_count(inputs, outputs, comparison.conventions.get("bias") != "none")
    if seen.size == 1 and seen.item() == count.total:
        return []
    fact = say(
        "With {inputs} inputs and {outputs} outputs it counts {actual} parameters, expected {expected}.",
        inputs=inputs,
        outputs=outputs,
        actual=short(seen.flat[0], 12),
        expected=count.total,
    )
    if seen.flat[0] - count.weights in (0, 1, inputs):
        return [
            error(
                fact, say("Besides the weights, each output unit has one bias."), part=part, mistake="param_count_bias"
            )
        ]
    return [error(fact, part=part)]
