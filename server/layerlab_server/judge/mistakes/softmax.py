"""Mistakes in softmax."""

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core.activations import softmax
from layerlab_server.judge.mistakes import activation
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue

mistake = Catalogue(activation.mistake)


def backward(y: Array, g: Array, axis: int = 1) -> Array:
    """The right formula, on whatever output it is given."""
    result: Array = y * (g - (g * y).sum(axis, keepdims=True))
    return result


def powers(c: Clue) -> Array:
    result: Array = np.exp(c.x - c.x.max(1, keepdims=True))
    return result


@mistake(
    "softmax_global_sum",
    "output",
    say(
        "The whole batch adds up to 1. Each sample is a distribution of its own, so the sum runs over that sample's classes only."
    ),
)
def one_total(c: Clue) -> list[Array]:
    # With no axis anywhere, it is right for one sample; only a backward for batches shows that batches are meant.
    unshifted = [softmax(c.x.ravel()).reshape(c.x.shape)] * ("grad_input" in c.results)
    return [powers(c) / powers(c).sum(), *unshifted]


@mistake(
    "missing_keepdims",
    "output",
    say(
        "A sum or a maximum for each sample loses its axis, and is then broadcast along the classes instead. That fails for most shapes, and is silently wrong for a square one. Keep the axis."
    ),
)
def sum_loses_axis(c: Clue) -> list[Array]:
    return [e / e.sum(1) for e in (powers(c), np.exp(c.x), np.exp(c.x - c.x.max(1)), np.exp(c.x - c.x.max()))]


@mistake("missing_keepdims", "output")
def maximum_loses_axis(c: Clue) -> Array:
    return softmax(c.x - c.x.max(1))


@mistake("missing_keepdims", "grad_input")
def backward_loses_axis(c: Clue) -> Array:
    return np.asarray(c.own * (c.g - (c.g * c.own).sum(1)))


@mistake(
    "softmax_axis_mismatch",
    "output grad_input",
    say(
        "Two steps disagree about which axis holds the classes. The maximum, the sum and the backward pass all run over the same one."
    ),
)
def two_axes(c: Clue) -> list[Array]:
    if c.role == "grad_input":
        return [backward(c.own, c.g, axis=0)]
    return [softmax(c.x - c.x.max(0))]


@mistake(
    "softmax_missing_exp",
    "output",
    say("The scores are divided by their sum as they are. They go through exp first, which makes them all positive."),
)
def no_exp(c: Clue) -> list[Array]:
    return [x / x.sum(1, keepdims=True) for x in (c.x, c.x - c.x.max(1, keepdims=True))]


@mistake(
    "softmax_shift_one_side",
    "output",
    say(
        "The maximum is subtracted on one side of the fraction only, so the result no longer adds up to 1. The shift cancels only when both sides have it."
    ),
)
def shifted_once(c: Clue) -> list[Array]:
    return [a / b.sum(1, keepdims=True) for a, b in ((powers(c), np.exp(c.x)), (np.exp(c.x), powers(c)))]


@mistake(
    "softmax_global_max",
    "output grad_input",
    say(
        "The maximum of the whole batch is subtracted, so a sample with much lower scores becomes 0 / 0. Subtract each sample's own maximum."
    ),
    case="large",
)
def one_maximum(c: Clue) -> bool:
    if c.fault:
        return c.fault.kind == "ZeroDivisionError"
    if c.own.shape != c.x.shape:
        return False
    tops = c.x.max(1)
    highest, lowest = (np.allclose(c.own[row], softmax(c.x[row]), atol=1e-3) for row in (tops.argmax(), tops.argmin()))
    return highest and not lowest


@mistake(
    "softmax_diagonal_only",
    "grad_input",
    say(
        "Only each output's dependence on its own input is counted. In softmax, raising one score lowers every other probability, so each input's gradient gathers from all the outputs."
    ),
)
def diagonal(c: Clue) -> list[Array]:
    return [c.g * c.own * (1 - c.own)]


@mistake(
    "softmax_grad_global_sum",
    "grad_input",
    say(
        "The sum in the backward pass runs over the whole batch. Samples do not affect one another, so it runs over each sample's classes."
    ),
)
def backward_total(c: Clue) -> Array:
    y = softmax(c.x)
    return np.asarray(y * (c.g - (c.g * y).sum()))


@mistake(
    "softmax_grad_unweighted",
    "grad_input",
    say(
        "What is subtracted is the plain sum or mean of the upstream gradient. Each of its entries has to be weighted by its probability."
    ),
)
def unweighted(c: Clue) -> list[Array]:
    return [c.own * (c.g - total) for total in (c.g.sum(1, keepdims=True), c.g.mean(1, keepdims=True))]


@mistake("derivative_sign_error", "grad_input")
def plus(c: Clue) -> list[Array]:
    added = c.own * (c.g + (c.g * c.own).sum(1, keepdims=True))
    return [added, added - 2 * c.g * c.own * c.own]


@mistake("upstream_ignored", "grad_input")
def no_upstream(c: Clue) -> list[Array]:
    return [c.own * (1 - c.own)]


@mistake("output_formula_on_input", "grad_input")
def on_input(c: Clue) -> Array:
    return backward(c.x, c.g)


@mistake("activation_applied_twice", "grad_input")
def twice(c: Clue) -> Array:
    return backward(softmax(c.own), c.g)
