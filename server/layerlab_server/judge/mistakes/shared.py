"""Mistakes that any layer can make."""

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue

mistake = Catalogue()
BOTH = "output grad_input"
GRADIENTS = "grad_input grad_weight grad_bias"
ALL = f"output {GRADIENTS}"


def inputs_of(c: Clue, prefix: str) -> dict[str, Array]:
    """The earlier pass's inputs, or the other instance's, under their plain names."""
    return {name.removeprefix(prefix): array for name, array in c.inputs.items() if name.startswith(prefix)}


@mistake(
    "stale_cache",
    GRADIENTS,
    say(
        "On a second call, backward uses what an earlier forward stored. Each forward has to replace what the last one kept."
    ),
    case="again",
)
def earlier_input(c: Clue) -> Array:
    return c.right_for(**{name: array for name, array in inputs_of(c, "earlier_").items() if name != "grad_output"})


@mistake("stale_cache", GRADIENTS)
def first_input_ever(c: Clue) -> bool:
    """A cache outside the instance outlives the case that filled it, which is the one that the harness probes with."""
    firsts = [c.cases[name][0]["x"] for name in ("small", "batch")]
    return any(
        np.allclose(results[c.role], c.but(**inputs).right_for(x=first), atol=1e-3)
        and not np.allclose(results[c.role], c.but(**inputs).right_for(), atol=1e-3)
        for inputs, results in c.cases.values()
        for first in firsts
        if c.role in results and first.shape == inputs["x"].shape and first is not inputs["x"]
    )


@mistake("stale_cache", "output", case="again")
def earlier_output(c: Clue) -> Array:
    return c.right_for(x=c.inputs["earlier_x"])


@mistake(
    "grad_not_reset",
    GRADIENTS,
    say(
        "The gradient of the previous pass is still in it. Gradients that are added up have to be cleared between steps, and nothing here clears them."
    ),
    case="again",
)
def added_to_the_last(c: Clue) -> Array:
    return c.right + c.right_for(**inputs_of(c, "earlier_"))


@mistake(
    "shared_state",
    GRADIENTS,
    say(
        "Two instances share what forward stores, so using one changes the other's gradient. That happens with a class attribute, a global or a mutable default argument; a network needs each layer to keep its own."
    ),
    case="twin",
)
def other_instances_input(c: Clue) -> Array:
    return c.right_for(**inputs_of(c, "other_"))


@mistake(
    "int_truncation",
    ALL,
    say(
        "Fractions are cut off, because they land in an array of integers. A copy of an integer input is an integer array, and np.vectorize takes its type from the first result, such as a plain 0."
    ),
    case="integers",
)
def whole_numbers(c: Clue) -> bool:
    if c.fault:
        return "cast" in c.fault.message.lower() or "integer" in c.fault.message.lower()
    seen = c.results[c.role]
    local = [seen / c.g] if "grad_output" in c.inputs and seen.shape == c.g.shape else []
    return any(np.allclose(array, array.round()) for array in (seen, c.own, *local))


@mistake(
    "overflow_at_large_input",
    ALL,
    say(
        "exp overflows here, and infinity then turns into NaN or an error, although the true value is an ordinary number. Arrange the formula so that exp never gets a large positive argument."
    ),
    case="large",
)
def not_finite(c: Clue) -> bool:
    return (
        c.fault.kind in ("OverflowError", "FloatingPointError") if c.fault else not np.isfinite(c.results[c.role]).all()
    )
