"""Mistakes in a loss."""

import math

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core.activations import sigmoid, softmax
from layerlab_server.judge.mistakes import shared
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue
from layerlab_server.judge.mistakes.shared import BOTH
from layerlab_server.judge.mistakes.softmax import mistake as in_softmax

mistake = Catalogue(shared.mistake)
ENTROPIES = "cross_entropy binary_cross_entropy"


def prediction(c: Clue) -> Array:
    given: Array = c.kind.prediction(c.inputs, c.conventions)
    return given


def probabilities(c: Clue) -> Array:
    if prediction(c) is not c.x:
        return prediction(c)
    return softmax(c.x) if c.kind.layer == "cross_entropy" else sigmoid(c.x)


def reduced(c: Clue, *terms: Array) -> list[Array]:
    """Values for `output`, or gradients, with the reduction that is being tried."""
    if c.role == "output":
        return [c.kind.reduce(one, c.conventions) for one in terms]
    return [one * c.kind.factor(c.x, c.conventions) for one in terms]


@mistake(
    "grad_sign_flipped",
    "grad_input",
    say(
        "Every entry has the wrong sign, as when the prediction is subtracted from the target. The gradient points the way in which the loss grows; the minus belongs in the update."
    ),
)
@mistake(
    "loss_sign_flipped",
    "output",
    say(
        "The loss has the wrong sign. The logarithm of a probability is negative, so it takes a minus to make a loss that falls as the prediction improves."
    ),
)
def negated(c: Clue) -> Array:
    return -c.right


@mistake(
    "loss_factor_mismatch",
    "grad_input",
    say(
        "The gradient and the value have different factors. Whatever the value is divided by, such as the batch size or the number of entries, the gradient is divided by too; and a square brings down a 2, unless a ½ cancels it."
    ),
)
def other_factor(c: Clue) -> list[Array]:
    batch, width = c.x.shape
    counts = (1, batch, width, batch * width, batch / width)
    return [c.right * two * count**power for two in (1, 2, 0.5) for count in counts for power in (1, -1)]


@mistake(
    "mse_not_squared",
    "output",
    say("The errors are not squared. Without the square they cancel, or count no more when they are large."),
    "mse",
)
def plain_error(c: Clue) -> list[Array]:
    error = c.x - c.inputs["target"]
    return reduced(c, error, -error, np.abs(error))


@mistake(
    "mse_square_misplaced",
    "output",
    say("The square is in the wrong place. Each error is squared first, and the squares are added afterwards."),
    "mse",
)
def square_elsewhere(c: Clue) -> list[Array]:
    target = c.inputs["target"]
    total, *others = reduced(c, c.x - target, c.x**2 - target**2, target**2 - c.x**2, c.x - target**2, target - c.x**2)
    return [total**2, total * (c.x - target).sum(), *others]


@mistake(
    "mse_is_rooted",
    "output",
    say("This is the root of the squared error. The mean squared error takes no root."),
    "mse",
)
def rooted(c: Clue) -> list[Array]:
    return [np.sqrt(c.right), *reduced(c, np.full(c.x.shape, np.linalg.norm(c.x - c.inputs["target"]) / c.x.size))]


@mistake(
    "softmax_applied_twice",
    BOTH,
    say(
        "Softmax is applied to numbers that are already probabilities, which flattens them. It is applied once, to the logits."
    ),
    "cross_entropy",
)
@mistake(
    "sigmoid_applied_twice",
    BOTH,
    say("The sigmoid is applied to numbers that are already probabilities. It is applied once, to the logits."),
    "binary_cross_entropy",
)
def squashed_again(c: Clue) -> list[Array]:
    again = (softmax if c.kind.layer == "cross_entropy" else sigmoid)(probabilities(c))
    if c.role == "output":
        conventions = {**c.conventions, "prediction": "probabilities"}
        return [c.kind.answer(c.inputs | {"probabilities": again}, conventions)["output"].value]
    return reduced(c, again - c.inputs["target"])


@mistake(
    "softmax_missing",
    "grad_input",
    say("The target is subtracted from the logits themselves. It is subtracted from the probabilities that they give."),
    ENTROPIES,
)
def raw_logits(c: Clue) -> list[Array]:
    return reduced(c, c.x - c.inputs["target"])


@mistake(
    "softmax_axis_mismatch",
    BOTH,
    say("The softmax runs over the samples, or over the whole batch. Each sample's classes add up to 1 by themselves."),
    "cross_entropy",
)
def other_axis(c: Clue) -> list[Array]:
    target, powers = c.inputs["target"], np.exp(c.x)
    ways = [powers / powers.sum(0), powers / powers.sum()]
    return reduced(c, *(-target * np.log(p) if c.role == "output" else p - target for p in ways))


@mistake(
    "missing_keepdims",
    BOTH,
    in_softmax.sentence("missing_keepdims"),
    "cross_entropy",
)
def loses_axis(c: Clue) -> list[Array]:
    target, kept = c.inputs["target"], np.exp(c.x - c.x.max(1, keepdims=True))
    ways = [e / e.sum(1) for e in (kept, np.exp(c.x), np.exp(c.x - c.x.max(1)))] + [softmax(c.x - c.x.max(1))]
    return reduced(c, *(-target * np.log(p) if c.role == "output" else p - target for p in ways))


@mistake(
    "target_not_subtracted",
    "grad_input",
    say(
        "These are the probabilities alone. The gradient is what they exceed the target by, so the true class has 1 taken off."
    ),
    ENTROPIES,
)
def no_target(c: Clue) -> list[Array]:
    return reduced(c, probabilities(c))


@mistake(
    "labels_pick_columns",
    BOTH,
    say(
        "Every sample is charged for every label in the batch, because the labels pick whole columns. Pair each row with its own label."
    ),
    "cross_entropy",
)
def whole_columns(c: Clue) -> list[Array]:
    p, counts = probabilities(c), c.inputs["target"].sum(0)
    if c.role == "output":
        return reduced(c, -counts * np.log(p), -counts * np.log(p) / c.batch)
    return reduced(c, p - (counts > 0))


@mistake(
    "log_missing",
    "output",
    say(
        "The probabilities are summed as they are. Cross-entropy takes their logarithm, which is what makes a confident miss costly."
    ),
    "cross_entropy",
)
def no_logarithm(c: Clue) -> list[Array]:
    return reduced(c, -c.inputs["target"] * probabilities(c))


@mistake(
    "log_wrong_base",
    "output",
    say("The logarithm has the base 10 or 2. This loss, and the usual formula for its gradient, use the natural one."),
    ENTROPIES,
)
def other_base(c: Clue) -> list[Array]:
    return [c.right / math.log(base) for base in (10, 2)]


@mistake(
    "bce_missing_term",
    BOTH,
    say("Only the samples whose target is 1 count. A second term charges those whose target is 0."),
    "binary_cross_entropy",
)
def positives_only(c: Clue) -> list[Array]:
    p, target = probabilities(c), c.inputs["target"]
    return reduced(c, -target * np.log(p)) if c.role == "output" else reduced(c, -target / p)


@mistake(
    "bce_term_sign",
    BOTH,
    say(
        "One of the two terms has the wrong sign. Check the brackets, and the minus that 1 - p brings to the derivative."
    ),
    "binary_cross_entropy",
)
def one_term_negated(c: Clue) -> list[Array]:
    sign = 2 * c.inputs["target"] - 1
    if c.role == "output":
        terms = -np.log(np.where(sign > 0, probabilities(c), 1 - probabilities(c)))
        return reduced(c, sign * terms, -sign * terms)
    return [sign * c.right, -sign * c.right]


def not_finite(c: Clue) -> bool:
    return c.fault.kind in ("ValueError", "ZeroDivisionError") if c.fault else not np.isfinite(c.results[c.role]).all()


@mistake(
    "log_of_zero",
    "output",
    say(
        "The probabilities are worked out first, and one rounds to exactly 0 before its logarithm is taken. The true loss is finite: take the logarithm in the same formula as the softmax or sigmoid."
    ),
    case=("large_sure", "large_mistaken"),
)
def from_logits(c: Clue) -> bool:
    return prediction(c) is c.x and not_finite(c)


@mistake(
    "log_of_zero",
    "output",
    say(
        "A probability of exactly 0 reaches the logarithm, and 0 times minus infinity is NaN. Keep probabilities a little away from 0 and 1, or work from the logits."
    ),
    case="large_sure",
)
@mistake(
    "log_of_zero",
    "output",
    say(
        "For a prediction that is sure and wrong, a probability of exactly 0 reaches the logarithm. That is rare, but one such sample makes the loss of the whole batch infinite."
    ),
    case="large_mistaken",
    passes=True,
)
@mistake(
    "log_of_zero",
    "grad_input",
    say("A probability of exactly 0 or 1 makes the gradient divide by zero. Guard it as the value is guarded."),
    case=("large_sure", "large_mistaken"),
    passes=True,
)
def from_probabilities(c: Clue) -> bool:
    return not_finite(c)


@mistake(
    "labels_not_one_hot",
    "grad_input",
    say(
        "The class indices themselves are subtracted. An index only says where the 1 is, so it has to become a one-hot row first."
    ),
    "cross_entropy",
)
def minus_indices(c: Clue) -> list[Array]:
    return reduced(c, probabilities(c) - c.inputs["labels"][:, None])


@mistake("labels_not_one_hot", "grad_input", layers="cross_entropy")
def minus_indices_along_classes(c: Clue) -> list[Array]:
    return reduced(c, probabilities(c) - c.inputs["labels"])


@mistake(
    "binary_formula",
    "output",
    say(
        "This is the binary cross-entropy, which also charges every other class. To check that loss, ask for binary_cross_entropy."
    ),
    "cross_entropy",
    for_marks=say(
        "This is the binary cross-entropy, which also charges every other class. The exercise asks for the loss in which only the true class counts."
    ),
)
def binary(c: Clue) -> list[Array]:
    p, target = probabilities(c), c.inputs["target"]
    return reduced(c, -target * np.log(p) - (1 - target) * np.log(1 - p))
