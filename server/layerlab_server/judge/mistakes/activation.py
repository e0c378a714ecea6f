"""Mistakes in an activation that treats each number by itself."""

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core.activations import sigmoid
from layerlab_server.judge.mistakes import shared
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue
from layerlab_server.judge.mistakes.shared import BOTH

mistake = Catalogue(shared.mistake)
NEAR_ONE = (0.97, 1.03)

# The derivatives that can be had from the output alone.
FROM_OUTPUT = {"sigmoid": lambda y: y * (1 - y), "tanh": lambda y: 1 - y * y, "relu": lambda y: y > 0}


def slope(c: Clue, at: Array) -> Array:
    """The right derivative at other points."""
    derivative: Array = c.kind.core.backward(at, np.ones_like(at))
    return derivative


@mistake(
    "upstream_ignored",
    "grad_input",
    say(
        "This is the local derivative alone. By the chain rule, backward multiplies it by the upstream gradient that it was given."
    ),
)
def local_only(c: Clue) -> Array:
    return slope(c, c.x)


@mistake(
    "relu_mask_always_on",
    "grad_input",
    say(
        "The gradient passes everywhere, also where the input was negative. ReLU's output is never below zero, so a test of output >= 0 is always true."
    ),
    "relu",
)
@mistake(
    "mask_overwritten",
    "grad_input",
    say(
        "The derivative is 1 everywhere. When the negative entries are set to the slope first, they are positive by the time that the second test looks at them. Decide both cases from the original input."
    ),
    "leaky_relu",
)
@mistake(
    "derivative_missing",
    "grad_input",
    say("The upstream gradient is handed on unchanged. It has to be multiplied by the activation's derivative."),
    "sigmoid tanh gelu gelu_tanh silu softmax",
)
def passes_everything(c: Clue) -> Array:
    return c.g


@mistake(
    "derivative_at_upstream",
    "grad_input",
    say(
        "The derivative is taken at the upstream gradient. It has to be taken at the input that forward was given; the upstream gradient only multiplies it."
    ),
)
def at_upstream(c: Clue) -> list[Array]:
    derivatives = [slope(c, c.g), *([FROM_OUTPUT[c.kind.layer](c.g)] if c.kind.layer in FROM_OUTPUT else [])]
    return [factor * derivative for derivative in derivatives for factor in (c.g, 1.0, c.x, c.own)]


@mistake(
    "upstream_added",
    "grad_input",
    say("The derivative is added to the upstream gradient. The chain rule multiplies them."),
)
def added(c: Clue) -> Array:
    return c.g + slope(c, c.x)


@mistake(
    "output_formula_on_input",
    "grad_input",
    say(
        "The short formula for this derivative is written in terms of the output, but here it gets the input. Keep the output, or apply the activation first."
    ),
    "sigmoid tanh",
)
def formula_on_input(c: Clue) -> Array:
    return np.asarray(c.g * FROM_OUTPUT[c.kind.layer](c.x))


@mistake(
    "activation_applied_twice",
    "grad_input",
    say(
        "The derivative is taken at the output, by a formula that expects the input, so the activation is applied twice. Keep the input for backward."
    ),
    "sigmoid tanh gelu gelu_tanh silu",
)
def at_output(c: Clue) -> Array:
    return c.g * slope(c, c.own)


@mistake(
    "derivative_is_output",
    "grad_input",
    say("The upstream gradient is multiplied by the activation's value. It needs the activation's slope."),
)
def times_output(c: Clue) -> Array:
    return c.g * c.own


@mistake(
    "relu_mask_inverted",
    "grad_input",
    say(
        "The two sides are swapped: the full gradient passes where the input was negative. It belongs where the input was positive."
    ),
    "relu leaky_relu",
)
def other_side(c: Clue) -> Array:
    return c.g * slope(c, -c.x)


@mistake(
    "derivative_sign_error",
    "grad_input",
    say(
        "One sign in the derivative is wrong. Differentiate again, term by term, and compare with the slope of the curve far from zero."
    ),
)
def one_sign(c: Clue) -> list[Array]:
    x, y, layer = c.x, c.own, c.kind.layer
    ways = [-slope(c, x)]
    if layer == "sigmoid":
        ways += [y * (1 + y), np.exp(-x) / (1 - np.exp(-x)) ** 2, np.exp(x) * y * y, y * (-1 - y)]
    elif layer == "tanh":
        ways += [1 + y * y, (1 - y) ** 2, (1 + y) ** 2]
    elif layer == "leaky_relu":
        ways += [np.where(x > 0, 1, -c.kind.slope)]
    return [c.g * way for way in ways]


@mistake(
    "sigmoid_sign_flipped",
    "output",
    say("This is the mirror image: it falls where the sigmoid rises. The exponent needs a minus sign."),
    "sigmoid silu",
)
def mirrored(c: Clue) -> Array:
    return sigmoid(-c.x) * (c.x if c.kind.layer == "silu" else 1)


@mistake(
    "sigmoid_missing_brackets",
    "output",
    say(
        "Only the 1 is in the denominator, and the exponential is added afterwards. Division comes before addition, so the whole sum needs brackets."
    ),
    "sigmoid",
)
def no_brackets(c: Clue) -> Array:
    return 1 + np.exp(-c.x)


@mistake(
    "sigmoid_denominator_sign",
    "output",
    say(
        "The exponential is subtracted in the denominator, which is then zero at x = 0. It is added, which keeps the result between 0 and 1."
    ),
    "sigmoid",
)
def minus_below(c: Clue) -> Array:
    return np.asarray(1 / (1 - np.exp(-c.x)))


@mistake(
    "sigmoid_grad_missing_factor",
    "grad_input",
    say(
        "One factor of the derivative is missing. It is a product of two factors, and fades at both ends of the curve."
    ),
    "sigmoid",
)
def one_factor(c: Clue) -> Array:
    return c.g * (1 - c.own)


@mistake(
    "tanh_grad_missing_square",
    "grad_input",
    say("The tanh in the derivative is not squared. The slope is the same at x and -x, and never above 1."),
    "tanh",
)
def not_squared(c: Clue) -> list[Array]:
    return [c.g * (1 - c.own), c.g / np.cosh(c.x)]


@mistake(
    "other_activations_derivative",
    "grad_input",
    say("This is the formula for another activation's derivative. Sigmoid and tanh look alike, but each has its own."),
    "sigmoid tanh",
)
def swapped_formula(c: Clue) -> Array:
    return np.asarray(c.g * FROM_OUTPUT["tanh" if c.kind.layer == "sigmoid" else "sigmoid"](c.own))


@mistake(
    "tanh_half_argument",
    "output",
    say(
        "This is the tanh of half the input. Written with one exponential, or with a sigmoid, tanh needs twice the input there."
    ),
    "tanh",
)
def half_argument(c: Clue) -> Array:
    return np.tanh(c.x / 2)


@mistake(
    "relu_keeps_negatives",
    "output",
    say("The wrong side is kept. Positive inputs pass unchanged, and it is the negative ones that are cut down."),
    "relu leaky_relu",
)
def minimum(c: Clue) -> list[Array]:
    return [-c.right_for(x=-c.x)]


@mistake(
    "relu_max_reduces",
    "output",
    say(
        "This is the largest entry along an axis: np.max reduces an array, and took the 0 for an axis. Comparing entry by entry is another function."
    ),
    "relu",
)
def reduction(c: Clue) -> Array:
    return np.asarray(c.x.max(0))


@mistake(
    "relu_returns_mask",
    "output",
    say("This gives 1 for every positive input, which is ReLU's derivative. ReLU passes the input itself."),
    "relu",
)
def mask(c: Clue) -> list[Array]:
    return [np.where(c.x > 0, 1.0, 0), np.where(c.x >= 0, 1.0, 0)]


@mistake(
    "leaky_grad_zero_negative",
    "grad_input",
    say(
        "For negative inputs the derivative is 0, as in plain ReLU. The point of the leak is that the small slope lets some gradient through."
    ),
    "leaky_relu",
)
def no_leak(c: Clue) -> Array:
    return c.g * (c.x > 0)


@mistake(
    "leaky_constant_floor",
    "output",
    say("Negative inputs all give the slope itself. The slope multiplies the input."),
    "leaky_relu",
)
def floor(c: Clue) -> list[Array]:
    return [np.maximum(c.x, c.kind.slope), np.where(c.x > 0, c.x, c.kind.slope), np.where(c.x >= 0, c.x, c.kind.slope)]


@mistake(
    "leaky_slope_wrong",
    "output",
    say("The slope below zero is not the one asked for, which is 0.01 unless another is stated with slope=."),
    "leaky_relu",
    unknowns=((1e-4, 0.99),),
    for_marks=say("The slope below zero is not the one asked for, which is 0.01 unless the assignment gives another."),
)
@mistake(
    "leaky_slope_mismatch",
    "grad_input",
    say("Below zero, backward uses another slope than forward does. Both have to use the same number."),
    "leaky_relu",
    unknowns=((-2, 2),),
)
@mistake(
    "leaky_slope_wrong",
    "output",
    say("Negative inputs come out positive. The slope is a small positive number, so they keep their sign."),
    "leaky_relu",
    unknowns=((-1, -1e-4),),
)
def other_slope(c: Clue) -> Array:
    return np.where(c.x > 0, 1, c.k[0]) * (c.x if c.role == "output" else c.g)


@mistake(
    "step_returns_sign",
    "output",
    say("Negative inputs give -1. The step is 0 there: the neuron is off, not opposite."),
    "step",
)
def sign(c: Clue) -> list[Array]:
    return [np.where(c.x == 0, at_zero, np.sign(c.x)) for at_zero in (0, 1, -1)]


@mistake(
    "step_wrong_threshold",
    "output",
    say("The step is not at zero. Its threshold is 0; in a neuron it is the bias that moves it."),
    "step",
)
def moved_step(c: Clue) -> list[Array]:
    return [test(c.x, threshold) * 1.0 for threshold in (0.5, 1) for test in (np.greater, np.greater_equal)]


@mistake("int_truncation", BOTH)
def typed_by_first_result(c: Clue) -> list[Array]:
    local = c.right if c.role == "output" else slope(c, c.x)
    factor = 1 if c.role == "output" else c.g
    first_is_whole = local.flat[0] in (0, 1)
    return [factor * np.trunc(local), factor * (np.trunc(local) if first_is_whole else local), np.trunc(c.right)]


@mistake(
    "truncated_constant",
    BOTH,
    say(
        "The values are close, as when a constant such as √2, π or e is typed with too few digits. Take it from math or NumPy."
    ),
    "sigmoid tanh silu",
    unknowns=(NEAR_ONE,),
)
def rounded_e(c: Clue) -> list[Array]:
    stretched = c.right_for(x=c.k[0] * c.x)
    return [stretched / c.k[0] if c.kind.layer == "silu" and c.role == "output" else stretched]


@mistake(
    "overflow_at_large_input",
    BOTH,
    say(
        "math.exp raises an error below x = -709, where NumPy's exp only warns. The formula is right; it just cannot take inputs that far out."
    ),
    "sigmoid silu",
    case="large_negative",
    passes=True,
)
def lessons_sigmoid(c: Clue) -> bool:
    return c.fault is not None and c.fault.kind == "OverflowError" and "output" not in c.results
