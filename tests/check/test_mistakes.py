"""Each named mistake, as a change to a right layer."""

import re
from pathlib import Path

import pytest

from layerlab_server.judge.mistakes import activation, gated, linear, loss, network, softmax
from verdicts import errors, notes, parts

LINEAR = """
class Linear:
    def __init__(self, n_in, n_out):
        self.W, self.b = np.random.randn(n_out, n_in), np.zeros(n_out)
    def forward(self, x):
        self.x = x
        self.y = {output}
        return self.y
    def backward(self, g):
        x, W, b = self.x, self.W, self.b
        return {dx}, {dW}, {db}
"""
RIGHT_LINEAR = {"output": "x @ self.W.T + self.b", "dx": "g @ W", "dW": "g.T @ x", "db": "g.sum(0)"}
ACTIVATION = """
from scipy.special import erf, expit
class Layer:
    def forward(self, x):
        self.x = x
        self.y = {output}
        return self.y
    def backward(self, g):
        x, y = self.x, self.y
        return {dx}
"""
CDF, BELL = "(1 + erf(x / 2**0.5)) / 2", "np.exp(-x * x / 2) / (2 * np.pi) ** 0.5"
TANH = "np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))"
SHIFTED = "np.exp(x - x.max(1, keepdims=True))"
RIGHT = {
    "step": ("(x > 0) * 1.0", "0 * g"),
    "sigmoid": ("expit(x)", "g * y * (1 - y)"),
    "tanh": ("np.tanh(x)", "g * (1 - y * y)"),
    "relu": ("np.maximum(x, 0)", "g * (x > 0)"),
    "leaky_relu": ("np.where(x > 0, x, 0.01 * x)", "g * np.where(x > 0, 1, 0.01)"),
    "gelu": (f"x * {CDF}", f"g * ({CDF} + x * {BELL})"),
    "gelu_tanh": (
        f"x * (1 + {TANH}) / 2",
        f"g * (1 + {TANH} + x * (1 - {TANH}**2) * (2 / np.pi) ** 0.5 * (1 + 0.134145 * x * x)) / 2",
    ),
    "silu": ("x * expit(x)", "g * (y + expit(x) * (1 - y))"),
    "softmax": (f"{SHIFTED} / {SHIFTED}.sum(1, keepdims=True)", "y * (g - (g * y).sum(1, keepdims=True))"),
}

IN_LINEAR = [
    ("grad_averaged", {"dW": "g.T @ x / len(x)"}),
    ("grad_averaged", {"dx": "g @ W / len(x)", "dW": "g.T @ x / len(x)", "db": "g.mean(0)"}),
    ("grad_sign_flipped", {"dW": "-g.T @ x", "db": "-g.sum(0)"}),
    ("bias_subtracted", {"output": "x @ self.W.T - self.b"}),
    ("bias_added_per_input", {"output": "(x[:, None] * self.W + self.b[:, None]).sum(2)"}),
    ("output_transposed", {"output": "self.W @ x.T + self.b[:, None]"}),
    ("forward_wrong_transpose", {"output": "x @ self.W + self.b"}),
    ("elementwise_product", {"output": "x * self.W + self.b"}),
    ("sum_overwritten", {"output": "np.outer(x[:, -1], self.W[:, -1]) + self.b"}),
    ("input_grad_passed_through", {"dx": "g"}),
    ("input_grad_has_bias", {"dx": "g @ W + b"}),
    ("input_grad_summed", {"dx": "(g @ W).sum(0)"}),
    ("weight_grad_from_output", {"dW": "g.T @ self.y"}),
    ("weight_grad_of_sums", {"dW": "np.outer(g.sum(0), x.sum(0))"}),
    ("bias_grad_last_sample", {"db": "g[-1]"}),
]
IN_ACTIVATION = [
    ("derivative_missing", "tanh", None, "g"),
    ("upstream_added", "relu", None, "g + (x > 0)"),
    ("derivative_is_output", "relu", None, "g * y"),
    ("relu_mask_inverted", "relu", None, "g * (x < 0)"),
    ("relu_keeps_negatives", "relu", "np.minimum(x, 0)", None),
    ("relu_returns_mask", "relu", "(x > 0) * 1.0", None),
    ("sigmoid_missing_brackets", "sigmoid", "1 / 1 + np.exp(-x)", None),
    ("sigmoid_denominator_sign", "sigmoid", "1 / (1 - np.exp(-x))", None),
    ("sigmoid_grad_missing_factor", "sigmoid", None, "g * (1 - y)"),
    ("truncated_constant", "sigmoid", "1 / (1 + 2.718 ** -x)", None),
    ("truncated_constant", "gelu", None, f"g * ({CDF} + x * np.exp(-x * x / 2) / (2 * 3.14) ** 0.5)"),
    ("other_activations_derivative", "tanh", None, "g * y * (1 - y)"),
    ("tanh_half_argument", "tanh", "2 * expit(x) - 1", None),
    ("leaky_constant_floor", "leaky_relu", "np.maximum(x, 0.01)", None),
    ("leaky_slope_wrong", "leaky_relu", "np.maximum(x, 0.2 * x)", "g * np.where(x > 0, 1, 0.2)"),
    ("step_wrong_threshold", "step", "(x > 0.5) * 1.0", None),
    ("gelu_exact_form", "gelu_tanh", *RIGHT["gelu"]),
    ("gelu_sigmoid_approx", "gelu", "x * expit(1.702 * x)", None),
    ("gelu_grad_missing_term", "gelu_tanh", None, f"g * (1 + {TANH}) / 2"),
    ("silu_grad_missing_term", "silu", None, "g * expit(x)"),
    ("gate_slope_without_x", "gelu", None, f"g * ({CDF} + {BELL})"),
    ("gelu_density_wrong", "gelu", None, f"g * ({CDF} + x * np.exp(-x * x / 2))"),
    ("gelu_inner_derivative", "gelu_tanh", None, f"g * (1 + {TANH} + x * (1 - {TANH}**2)) / 2"),
    ("gelu_missing_half", "gelu", f"2 * x * {CDF}", None),
    ("gate_without_input", "gelu", CDF, None),
    ("derivative_sign_error", "silu", None, "g * (expit(x) - y * (1 - expit(x)))"),
    ("derivative_sign_error", "softmax", None, "y * (g + (g * y).sum(1, keepdims=True))"),
    ("missing_keepdims", "softmax", None, "y * (g - (g * y).sum(-1))"),
    ("softmax_axis_mismatch", "softmax", None, "y * (g - (g * y).sum(0, keepdims=True))"),
    ("softmax_missing_exp", "softmax", "x / x.sum(1, keepdims=True)", None),
    ("softmax_shift_one_side", "softmax", f"{SHIFTED} / np.exp(x).sum(1, keepdims=True)", None),
    ("softmax_grad_global_sum", "softmax", None, "y * (g - (g * y).sum())"),
    ("softmax_grad_unweighted", "softmax", None, "y * (g - g.sum(1, keepdims=True))"),
]


def linear_with(**changes):
    return LINEAR.format(**RIGHT_LINEAR | changes)


def activation_with(layer, output=None, dx=None):
    return ACTIVATION.format(output=output or RIGHT[layer][0], dx=dx or RIGHT[layer][1])


@pytest.mark.parametrize("layer", RIGHT)
def test_the_unchanged_activations_pass(check, layer):
    assert check(activation_with(layer), layer).passed


@pytest.mark.parametrize(("mistake", "changes"), IN_LINEAR)
def test_a_mistake_in_a_linear_layer(check, mistake, changes):
    report = check(linear_with(**changes), "linear")
    assert errors(report) == [mistake], report


@pytest.mark.parametrize(("mistake", "layer", "output", "dx"), IN_ACTIVATION)
def test_a_mistake_in_an_activation(check, mistake, layer, output, dx):
    report = check(activation_with(layer, output, dx), layer)
    assert errors(report) == [mistake], report


def test_two_mistakes_in_different_parts_make_two_findings(check):
    report = check(linear_with(output="x @ self.W.T", db="g.mean(0)"), "linear")
    assert [(f.part, f.mistake) for f in report.findings] == [
        ("output", "bias_missing"),
        ("grad_bias", "grad_averaged"),
    ]


def test_the_fact_comes_first_and_can_be_worked_by_hand(check):
    message = check(linear_with(db="g.mean(0)"), "linear").findings[0].message
    actual, expected, column = re.match(
        r"grad_bias\[\d\] is (\S+), expected (\S+) \(batch of 4\).*?\[(.*?)\]", message
    ).groups()
    assert sum(map(float, column.split(","))) == float(expected) == 4 * float(actual)


def test_averaging_both_parameter_gradients_passes_unless_a_sum_is_stated(check):
    averaged = linear_with(dW="g.T @ x / len(x)", db="g.mean(0)")
    assert notes(check(averaged, "linear")) == ["grad_averaged"]
    assert check(averaged, "linear", reduction="mean").findings == []
    assert errors(check(averaged, "linear", reduction="sum")) == ["grad_averaged"]
    assert errors(check(linear_with(), "linear", reduction="mean")) == ["grad_not_averaged"]


def test_a_stale_cache_outside_the_instance(check):
    source = linear_with().replace("self.x = x", "self.x = KEPT.setdefault('x', x)") + "KEPT = {}"
    assert errors(check(source, "linear")) == ["stale_cache"]


def test_a_bias_update_that_crashes_on_every_batch(check):
    source = linear_with().replace("return g @ W,", "self.b -= g; return g @ W,")
    assert errors(check(source, "linear")) == ["bias_grad_not_summed"]


def test_state_that_instances_share_shows_with_a_second_one(check):
    report = check(activation_with("relu").replace("self.x = x", "Layer.x = x"), "relu")
    assert errors(report) == ["shared_state"]
    assert parts(report) == {"output": "passed", "grad_input": "passed", "robustness": "failed"}


@pytest.mark.parametrize(
    ("source", "layer", "description"),
    [
        (linear_with(dW="3 * g.T @ x"), "linear", "Every entry is 3 times the right value."),
        (linear_with(output="x @ self.W.T + self.b + 1"), "linear", "Every entry is off by 1."),
        (linear_with(db="0 * b"), "linear", "Every entry is zero."),
        (activation_with("tanh", "-np.tanh(x)"), "tanh", "Every entry has the wrong sign."),
        (activation_with("relu", "np.clip(x, 0, 4.5)"), "relu", "It is right below x = 5."),
        (activation_with("tanh", dx="g * np.log(x)"), "tanh", "Some values are NaN or infinite."),
    ],
)
def test_with_no_mistake_that_fits_the_difference_is_described(check, source, layer, description):
    (finding,) = check(source, layer).findings
    assert finding.mistake is None
    assert description in finding.message


def test_every_mistake_is_documented():
    page = (Path(__file__).parents[2] / "docs/mistakes.md").read_text(encoding="utf-8")
    catalogues = (linear, activation, gated, softmax, loss, network)
    assert {m.id for c in catalogues for m in c.mistake} <= set(re.findall(r"`(\w+)`", page))
