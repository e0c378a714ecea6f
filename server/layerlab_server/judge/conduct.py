"""What is judged besides the numbers: side effects, and conventions that need a word."""

from collections.abc import Iterator

from layerlab.harness.wording import error, note, say
from layerlab.v1.report_pb2 import Finding
from layerlab_server.judge.comparison import Comparison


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
