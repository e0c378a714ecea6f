"""Mistakes in an activation that treats each number by itself."""

import math

import numpy as np

from layerlab.harness.wording import say
from layerlab.tensors import Array
from layerlab_server.core.activations import normal_cdf, sigmoid
from layerlab_server.judge.mistakes import shared
from layerlab_server.judge.mistakes.catalogue import Catalogue, Clue

mistake = Catalogue(shared.mistake)
BOTH = "output grad_input"
NEAR_ONE = (0.97, 1.03)

# The derivatives that can be had from the output alone.
FROM_OUTPUT = {"sigmoid": lambda y: y * (1 - y), "tanh": lambda y: 1 - y * y, "relu": lambda y: y > 0}


def bell(x: Array) -> Array:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def slope(c: Clue, at: Array) -> Array:
    """The right derivative at other points."""
    return c.right_for(x=at, grad_output=np.ones_like(at))


def tanh_gate(x: Array, root: float = 1, cubic: float = 0.044715) -> tuple[Array, Array]:
    """The tanh in GELU's approximation, and the derivative of its argument."""
    scale = root * math.sqrt(2 / math.pi)
    return np.tanh(scale * (x + cubic * x**3)), scale * (1 + 3 * cubic * x * x)


def gate(c: Clue) -> tuple[Array, Array]:
    """GELU and SiLU are x times a gate. These are the two terms of their derivative."""
    opening = {"gelu": normal_cdf, "silu": sigmoid}.get(c.kind.layer, lambda x: (1 + tanh_gate(x)[0]) / 2)(c.x)
    return opening, slope(c, c.x) - opening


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
    return c.g * FROM_OUTPUT[c.kind.layer](c.x)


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
    elif layer in ("gelu", "gelu_tanh", "silu"):
        (opening, rest), (t, inner), s = gate(c), tanh_gate(x), sigmoid(x)
        ways += [opening - rest, rest - opening, 1 - opening + rest, opening + x * np.exp(x * x) * bell(x)]
        ways += [s + x * s * (1 + s), opening + x * (1 + t * t) * inner / 2]
        ways += [opening + x * (1 - t * t) * (2 * math.sqrt(2 / math.pi) - inner) / 2]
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
    return 1 / (1 - np.exp(-c.x))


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
    return c.g * FROM_OUTPUT["tanh" if c.kind.layer == "sigmoid" else "sigmoid"](c.own)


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
    "relu_returns_mask",
    "output",
    say("This gives 1 for every positive input, which is ReLU's derivative. ReLU passes the input itself."),
    "relu",
)
def mask(c: Clue) -> list[Array]:
    return [(c.x > 0) * 1.0, (c.x >= 0) * 1.0]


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
    unknowns=((1e-4, 1),),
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
    "gelu_tanh_approx",
    BOTH,
    say(
        "This is the tanh approximation. It is close, but the exact GELU is built on erf. To check the approximation, ask for gelu_tanh."
    ),
    "gelu",
)
def approximated(c: Clue) -> list[Array]:
    def form(root: float) -> Array:
        t, inner = tanh_gate(c.x, root)
        return c.x * (1 + t) / 2 if c.role == "output" else c.g * (1 + t + c.x * (1 - t * t) * inner) / 2

    return [form(round(math.sqrt(2 / math.pi), digits) / math.sqrt(2 / math.pi)) for digits in (16, 5, 4, 3)]


@mistake(
    "gelu_exact_form",
    BOTH,
    say("This is the exact GELU, built on erf. The exercise asks for its tanh approximation."),
    "gelu_tanh",
)
def exact(c: Clue) -> Array:
    return c.x * normal_cdf(c.x) if c.role == "output" else c.g * (normal_cdf(c.x) + c.x * bell(c.x))


@mistake(
    "gelu_sigmoid_approx",
    BOTH,
    say("This is the sigmoid approximation of GELU, which is rougher than the form asked for."),
    "gelu gelu_tanh",
)
def by_sigmoid(c: Clue) -> Array:
    s = sigmoid(1.702 * c.x)
    return c.x * s if c.role == "output" else c.g * (s + 1.702 * c.x * s * (1 - s))


@mistake(
    "gelu_grad_missing_term",
    "grad_input",
    say(
        "One term of the product rule is missing. GELU is x times a gate that also depends on x, so the gate's own slope adds a second term."
    ),
    "gelu gelu_tanh",
)
@mistake(
    "silu_grad_missing_term",
    "grad_input",
    say(
        "One term of the product rule is missing. SiLU is x times a sigmoid that also depends on x, so the sigmoid's own slope adds a second term."
    ),
    "silu",
)
def one_term(c: Clue) -> list[Array]:
    return [c.g * term for term in gate(c)]


@mistake(
    "gate_slope_without_x",
    "grad_input",
    say("In the product rule's second term, the gate's slope is not multiplied by x."),
    "gelu gelu_tanh silu",
)
def second_term_alone(c: Clue) -> Array:
    opening, rest = gate(c.but(x=np.where(c.x == 0, 1e-7, c.x)))
    return c.g * (opening + rest / np.where(c.x == 0, 1e-7, c.x))


@mistake(
    "gelu_erf_unscaled",
    BOTH,
    say("erf gets x itself. The normal distribution's Φ needs x divided by √2 there."),
    "gelu",
)
def unscaled(c: Clue) -> list[Array]:
    root = math.sqrt(2)
    cdf = normal_cdf(root * c.x)
    if c.role == "output":
        return [c.x * cdf]
    return [c.g * (cdf + c.x * bell(c.x)), c.g * (cdf + c.x * root * bell(root * c.x))]


@mistake(
    "gelu_density_wrong",
    "grad_input",
    say(
        "The bell curve in the second term is off. The normal density has a half in its exponent, and is divided by √(2π)."
    ),
    "gelu",
)
def other_bell(c: Clue) -> list[Array]:
    bells = [
        bell(c.x) * math.sqrt(2 * math.pi),
        bell(c.x) * math.sqrt(2),
        bell(c.x) / math.sqrt(2 * math.pi),
        bell(c.x * math.sqrt(2)),
    ]
    return [c.g * (normal_cdf(c.x) + c.x * wrong) for wrong in bells]


@mistake(
    "gelu_inner_derivative",
    "grad_input",
    say(
        "The chain rule through the tanh is incomplete. Its argument is a cubic in x, whose whole derivative multiplies the second term."
    ),
    "gelu_tanh",
)
def inner_left_out(c: Clue) -> list[Array]:
    (t, _), root = tanh_gate(c.x), math.sqrt(2 / math.pi)
    inners = (1, root, root * (1 + 0.044715 * c.x**2), 1 + 3 * 0.044715 * c.x**2)
    return [c.g * (1 + t + c.x * (1 - t * t) * inner) / 2 for inner in inners]


@mistake(
    "gelu_missing_half",
    "output",
    say("Every value is twice the right one. 1 + erf runs from 0 to 2, so the gate is half of it."),
    "gelu gelu_tanh",
)
def doubled(c: Clue) -> Array:
    return 2 * c.right


@mistake(
    "gate_without_input",
    "output",
    say("This is only the gate, which runs from 0 to 1. The activation is the input times its gate."),
    "gelu gelu_tanh silu",
)
def gate_alone(c: Clue) -> Array:
    return gate(Clue(c.kind, c.conventions, c.inputs, c.results, None, "grad_input", c.right))[0]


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


@mistake("truncated_constant", "output", layers="gelu", unknowns=(NEAR_ONE,))
def rounded_root(c: Clue) -> Array:
    return c.x * normal_cdf(c.k[0] * c.x)


@mistake("truncated_constant", "grad_input", layers="gelu", unknowns=(NEAR_ONE,) * 3)
def rounded_density(c: Clue) -> Array:
    return c.g * (normal_cdf(c.k[0] * c.x) + c.k[1] * c.x * bell(c.k[2] * c.x))


@mistake("truncated_constant", BOTH, layers="gelu_tanh", unknowns=(NEAR_ONE, (0.039, 0.051)))
def rounded_cubic(c: Clue) -> Array:
    t, inner = tanh_gate(c.x, *c.k)
    return c.x * (1 + t) / 2 if c.role == "output" else c.g * (1 + t + c.x * (1 - t * t) * inner) / 2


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
