"""Mistakes in GELU and SiLU, which are x times a gate."""

import math

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core.activations import normal_cdf, sigmoid
from layerlab_server.judge.mistakes import activation
from layerlab_server.judge.mistakes.activation import NEAR_ONE, slope
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue
from layerlab_server.judge.mistakes.shared import BOTH

mistake = Catalogue(activation.mistake)


def bell(x: Array) -> Array:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def tanh_gate(x: Array, root: float = 1, cubic: float = 0.044715) -> tuple[Array, Array]:
    """The tanh in GELU's approximation, and the derivative of its argument."""
    scale = root * math.sqrt(2 / math.pi)
    return np.tanh(scale * (x + cubic * x**3)), scale * (1 + 3 * cubic * x * x)


def tanh_form(c: Clue, *constants: float) -> Array:
    """The approximation's output or gradient, with the constants of `tanh_gate`."""
    t, inner = tanh_gate(c.x, *constants)
    return c.x * (1 + t) / 2 if c.role == "output" else c.g * (1 + t + c.x * (1 - t * t) * inner) / 2


def gate(c: Clue) -> tuple[Array, Array]:
    """The two terms of the derivative: the gate, and x times its slope."""
    layer = c.kind.layer
    opening = normal_cdf(c.x) if layer == "gelu" else sigmoid(c.x) if layer == "silu" else (1 + tanh_gate(c.x)[0]) / 2
    return opening, slope(c, c.x) - opening


@mistake("derivative_sign_error", "grad_input")
def one_sign(c: Clue) -> list[Array]:
    x, s, (opening, rest), (t, inner) = c.x, sigmoid(c.x), gate(c), tanh_gate(c.x)
    ways = [opening - rest, rest - opening, 1 - opening + rest, opening + x * np.exp(x * x) * bell(x)]
    ways += [s + x * s * (1 + s), opening + x * (1 + t * t) * inner / 2]
    ways += [opening + x * (1 - t * t) * (2 * math.sqrt(2 / math.pi) - inner) / 2]
    return [c.g * way for way in ways]


@mistake(
    "gelu_tanh_approx",
    BOTH,
    say(
        "This is the tanh approximation. It is close, but the exact GELU is built on erf. To check the approximation, ask for gelu_tanh."
    ),
    "gelu",
    for_marks=say(
        "This is the tanh approximation. It is close, but the exercise asks for the exact GELU, built on erf."
    ),
)
def approximated(c: Clue) -> list[Array]:
    return [tanh_form(c, round(math.sqrt(2 / math.pi), digits) / math.sqrt(2 / math.pi)) for digits in (16, 5, 4, 3)]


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
    return gate(c)[0]


@mistake("truncated_constant", "output", layers="gelu", unknowns=(NEAR_ONE,))
def rounded_root(c: Clue) -> Array:
    return c.x * normal_cdf(c.k[0] * c.x)


@mistake("truncated_constant", "grad_input", layers="gelu", unknowns=(NEAR_ONE,) * 3)
def rounded_density(c: Clue) -> Array:
    return c.g * (normal_cdf(c.k[0] * c.x) + c.k[1] * c.x * bell(c.k[2] * c.x))


@mistake("truncated_constant", BOTH, layers="gelu_tanh", unknowns=(NEAR_ONE, (0.039, 0.051)))
def rounded_cubic(c: Clue) -> Array:
    return tanh_form(c, *c.k)
