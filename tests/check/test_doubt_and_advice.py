"""No verdict where right code and a mistake give the same numbers, and advice that its reader can act on."""

import re

import pytest

from verdicts import errors, parts

DENSE = """
def sigmoid(x): return 1 / (1 + np.exp(-x))
def sigmoid_prime(x): return sigmoid(x) * (1 - sigmoid(x))
class Dense:
    def __init__(self, n_in, n_out, {option}): self.W, self.b = np.ones((n_in, n_out)), np.zeros(n_out)
    def forward(self, x): self.x, self.z = x, x @ self.W + self.b; return sigmoid(self.z)
    def backward(self, {given}):
        d = {delta}
        self.dW, self.db = self.x.T @ d, d.sum(0)
        return d @ self.W.T
"""
MLP = """
from scipy.special import expit as sigmoid, softmax
class MLP:
    def __init__(self, n, h, m): self.W1, self.b1, self.W2, self.b2 = np.ones((n, h)), np.ones(h), np.ones((h, m)), np.ones(m)
    def forward(self, x): self.x, self.h = x, np.tanh(x @ self.W1 + self.b1); z = self.h @ self.W2 + self.b2; return {last}
    def backward(self, {given}):
        d = {given} @ self.W2.T * (1 - self.h**2)
        self.dW1, self.db1, self.dW2, self.db2 = self.x.T @ d, d.sum(0), self.h.T @ {given}, {given}.sum(0)
"""
FUSED, DEEP = ["4", "3", "sigmoid"], ["4", "5", "tanh", "3"]
TAKES_DELTA = DENSE.format(option="", given="delta", delta="delta")


def dense(option=""):
    return DENSE.format(option=option, given="g", delta="g * sigmoid_prime(self.z)")


@pytest.mark.parametrize("option", ["activation='sigmoid'", "act=None", "squash=sigmoid", "is_last=False"])
def test_an_activation_that_may_be_optional_is_no_verdict_on_a_linear(check, option):
    report = check(dense(option), "linear")
    assert (report.outcome, set(parts(report).values())) == ("unchecked", {"skipped"})
    assert check(dense(option)).passed


def test_an_activation_that_is_written_in_is_more_than_a_linear(check):
    assert errors(check(dense("bias=True"), "linear")) == ["activation_inside_linear"]


def test_a_class_that_names_no_layer_may_hold_its_activation(check):
    source = dense().replace("sigmoid", "squash").replace("Dense", "Layer")
    assert check(source).passed


@pytest.mark.parametrize(
    ("option", "kept", "output", "derivative"),
    [
        ("activate=False", "activate", "sigmoid(self.z) if self.kept else self.z", "sigmoid_prime(self.z)"),
        ("act=np.tanh, act_prime=None", "act, act_prime", "self.kept[0](self.z)", "self.kept[1](self.z)"),
    ],
)
def test_a_stack_switches_the_activation_on(check, option, kept, output, derivative):
    source = DENSE.format(option=option, given="g", delta=f"g * {derivative}")
    source = source.replace("np.zeros(n_out)", f"np.zeros(n_out); self.kept = {kept}")
    report = check(source.replace("return sigmoid(self.z)", f"return {output}"), stack=FUSED)
    assert report.passed, report


@pytest.mark.parametrize("stack", [DEEP, [*DEEP, "tanh"]])
def test_a_switch_for_the_last_activation_follows_the_stack(check, stack):
    source = MLP.format(given="g", last="self.y")
    source = source.replace("; return", "; self.y = np.tanh(z) if self.on else z; return")
    source = source.replace("h, m): ", "h, m, activate_final=False): self.on = activate_final; ")
    source = source.replace("        d = ", "        g = g * (1 - self.y**2) if self.on else g\n        d = ")
    assert (report := check(source, stack=stack)).passed, report


@pytest.mark.parametrize(
    ("option", "more", "outcome"),
    [
        ("act=sigmoid, act_prime=lambda a: a * (1 - a)", "", "right"),
        ("act, act_prime", "def sigmoid_backward(g, x): return g * sigmoid_prime(x)", "unchecked"),
    ],
)
def test_a_network_is_not_handed_a_derivative_that_does_not_suit_it(check, option, more, outcome):
    source = DENSE.format(option=option, given="g", delta="g * self.df(self.f(self.z))")
    source = source.replace("np.zeros(n_out)", "np.zeros(n_out); self.f, self.df = act, act_prime")
    report = check(source.replace("return sigmoid(self.z)", "return self.f(self.z)") + more, stack=FUSED)
    assert report.outcome == outcome, report


def test_a_network_that_takes_a_derivative_is_found_in_a_file_that_has_none(check):
    source = DENSE.format(option="act, act_prime=None", given="g", delta="g * sigmoid(self.z) * sigmoid(-self.z)")
    source = re.sub(r"def sigmoid_prime.*", "", source)
    assert (report := check(source, stack=FUSED)).passed, report


@pytest.mark.parametrize(
    ("source", "stack"),
    [
        (TAKES_DELTA, FUSED),
        (MLP.format(given="grad_output", last="softmax(z, 1)"), [*DEEP, "softmax"]),
        (MLP.format(given="grad", last="sigmoid(z)"), [*DEEP, "sigmoid"]),
    ],
)
def test_a_backward_that_may_take_delta_gets_a_verdict_once_that_is_stated(check, source, stack):
    report = check(source, stack=stack)
    assert (report.outcome, parts(report)["output"], parts(report)["grad_weight"]) == ("unchecked", "passed", "skipped")
    assert check(source, stack=stack, upstream="delta").passed
    assert errors(check(source, stack=stack, upstream="output")) == ["activation_grad_missing"]


@pytest.mark.parametrize(
    ("source", "stack"),
    [(TAKES_DELTA.replace("delta", "g"), FUSED), (MLP.format(given="dA", last="sigmoid(z)"), [*DEEP, "sigmoid"])],
)
def test_with_no_sign_of_delta_the_derivative_is_missing(check, source, stack):
    assert errors(check(source, stack=stack)) == ["activation_grad_missing"]


def test_a_backward_that_is_wrong_whichever_it_takes_gets_its_verdict(check):
    source = MLP.format(given="grad", last="sigmoid(z)").replace(" * (1 - self.h**2)", "")
    assert errors(check(source, stack=[*DEEP, "sigmoid"])) == ["activation_grad_missing"]


def test_a_backward_that_calls_the_outputs_gradient_delta_is_right(check):
    assert check(DENSE.format(option="", given="delta", delta="delta * sigmoid_prime(self.z)"), stack=FUSED).passed


OPTIONS = re.compile(r"ask for|\w=|adapter|as the entry|give a stack")


@pytest.mark.parametrize(
    ("source", "layer", "options"),
    [
        ("def gelu(x): return x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2", "gelu", {}),
        ("def leaky_relu(x): return np.maximum(x, 0.2 * x)", "leaky_relu", {}),
        ("def cross_entropy(p, y): return -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p))", "cross_entropy", {}),
        ("def relu(t): return t.values", "relu", {}),
        ("def relu(x): return np.maximum(x, 0)\ndef relu_backward(t): return t.values", "relu", {}),
        ("", "relu", {}),
        (dense(), "linear", {}),
        (dense("act=None"), "linear", {}),
        (TAKES_DELTA, "network", {"stack": FUSED}),
    ],
)
def test_options_are_advised_in_practice_and_never_to_a_student(check, graded, source, layer, options):
    assert OPTIONS.search(check(source, layer, **options).text())
    assert not OPTIONS.search(graded(source, layer, **options).text())


def test_code_that_cannot_be_called_as_stated_is_told_what_was_stated(graded):
    source = dense().replace("return sigmoid(self.z)", "return self.z")
    assert "weight = out_in" in graded(source, "linear", conventions={"weight": "out_in"}).text()
