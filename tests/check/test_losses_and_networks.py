import pytest

from layerlab.feedback import Report
from layerlab.harness.run import attempt
from layerlab.harness.source import Files
from layerlab.v1.check_pb2 import Exercise
from layerlab_server import judge
from verdicts import conventions, errors, notes

LOSS = """
from scipy.special import expit, log_softmax, softmax
def loss(pred, target):
    n = len(pred)
    return {value}
def loss_grad(pred, target):
    n = len(pred)
    return {gradient}
"""
CE, CE_GRAD = "-(target * log_softmax(pred, 1)).sum() / n", "(softmax(pred, 1) - target) / n"
CLIPPED = "np.clip(pred, 1e-9, 1 - 1e-9)"
BCE, BCE_GRAD = (
    f"-np.mean(target * np.log({CLIPPED}) + (1 - target) * np.log(1 - {CLIPPED}))",
    f"(pred - target) / {CLIPPED} / (1 - {CLIPPED}) / n",
)
RIGHT_LOSSES = [
    (
        "mse",
        "np.mean((pred - target) ** 2)",
        "2 * (pred - target) / pred.size",
        {"reduction": "mean_all", "factor": "one"},
    ),
    ("mse", "((pred - target) ** 2).sum() / 2", "pred - target", {"reduction": "sum", "factor": "half"}),
    ("mse", "((pred - target) ** 2).sum() / n", "2 * (pred - target) / n", {"reduction": "mean"}),
    ("cross_entropy", CE, CE_GRAD, {"prediction": "logits", "target": "one_hot"}),
    (
        "cross_entropy",
        "-log_softmax(pred, 1)[range(n), target].sum()",
        "softmax(pred, 1) - np.eye(pred.shape[1])[target]",
        {"target": "indices", "reduction": "sum"},
    ),
    (
        "cross_entropy",
        "-(target * np.log(pred + 1e-7)).sum() / n",
        "-target / (pred + 1e-7) / n",
        {"prediction": "probabilities"},
    ),
    (
        "cross_entropy",
        "-(target * np.log(pred + 1e-12)).sum() / n",
        "(pred - target) / n",
        {"prediction": "probabilities"},
    ),
    ("binary_cross_entropy", BCE, BCE_GRAD, {"prediction": "probabilities"}),
    (
        "binary_cross_entropy",
        "np.mean(np.logaddexp(0, pred) - target * pred)",
        "(expit(pred) - target) / n",
        {"prediction": "logits"},
    ),
]
WRONG_LOSSES = [
    ("loss_factor_mismatch", "mse", "np.mean((pred - target) ** 2)", "2 * (pred - target)"),
    ("grad_sign_flipped", "mse", "((pred - target) ** 2).sum()", "2 * (target - pred)"),
    ("mse_not_squared", "mse", "np.abs(pred - target).sum()", "2 * (pred - target)"),
    ("mse_square_misplaced", "mse", "(pred - target).sum() ** 2", "2 * (pred - target)"),
    ("mse_is_rooted", "mse", "np.mean((pred - target) ** 2) ** 0.5", "2 * (pred - target) / pred.size"),
    ("loss_sign_flipped", "cross_entropy", CE[1:], CE_GRAD),
    ("softmax_applied_twice", "cross_entropy", CE.replace("pred,", "softmax(pred, 1),"), CE_GRAD),
    ("softmax_missing", "cross_entropy", CE, "(pred - target) / n"),
    ("softmax_axis_mismatch", "cross_entropy", CE, CE_GRAD.replace(", 1", ", 0")),
    ("target_not_subtracted", "cross_entropy", CE, "softmax(pred, 1) / n"),
    (
        "labels_pick_columns",
        "cross_entropy",
        "-log_softmax(pred, 1)[:, target].sum()",
        "softmax(pred, 1) - np.eye(pred.shape[1])[target]",
    ),
    ("log_missing", "cross_entropy", CE.replace("log_", ""), CE_GRAD),
    ("log_wrong_base", "cross_entropy", CE + " / np.log(2)", CE_GRAD),
    ("log_of_zero", "cross_entropy", "-(target * np.log(softmax(pred, 1))).sum() / n", CE_GRAD),
    ("log_of_zero", "binary_cross_entropy", BCE.replace(CLIPPED, "pred"), BCE_GRAD),
    ("bce_missing_term", "binary_cross_entropy", f"-np.mean(target * np.log({CLIPPED}))", BCE_GRAD),
    ("bce_term_sign", "binary_cross_entropy", BCE, f"-(target / {CLIPPED} + (1 - target) / (1 - {CLIPPED})) / n"),
    (
        "sigmoid_applied_twice",
        "binary_cross_entropy",
        "np.mean(np.logaddexp(0, pred) - target * pred)",
        "(expit(expit(pred)) - target) / n",
    ),
]


@pytest.mark.parametrize(("layer", "value", "gradient", "seen"), RIGHT_LOSSES)
def test_a_loss_passes_when_its_gradient_matches_its_value(check, layer, value, gradient, seen):
    report = check(LOSS.format(value=value, gradient=gradient), layer)
    assert report.passed, report
    assert conventions(report).items() >= seen.items()


@pytest.mark.parametrize(("mistake", "layer", "value", "gradient"), WRONG_LOSSES)
def test_a_mistake_in_a_loss(check, mistake, layer, value, gradient):
    report = check(LOSS.format(value=value, gradient=gradient), layer)
    assert errors(report) == [mistake], report


def test_a_loss_takes_its_arguments_in_either_order_and_is_held_to_what_is_stated(check):
    source = LOSS.format(value=CE, gradient=CE_GRAD).replace("(pred, target)", "(target, pred)")
    assert check(source, "cross_entropy", reduction="mean", prediction="logits").passed
    assert not check(source, "cross_entropy", reduction="sum").passed
    assert not check(source, "cross_entropy", prediction="probabilities").passed


def test_a_loss_that_takes_both_forms_of_target_is_held_to_both(check):
    hot = "(target if target.ndim == 2 else np.eye(pred.shape[1])[target])"
    source = LOSS.format(value=CE.replace("target", hot), gradient=CE_GRAD.replace("target", hot))
    assert check(source, "cross_entropy").passed
    assert errors(check(source.rstrip() + " * n ** (target.ndim == 1)", "cross_entropy")) == ["loss_factor_mismatch"]


def test_an_infinite_loss_for_a_sure_miss_is_wrong_only_where_the_true_loss_is_finite(check):
    value, gradient = "-np.log(P[range(n), target]).mean()", "(P - np.eye(pred.shape[1])[target]) / n"
    source = LOSS.format(value=value, gradient=gradient)
    assert errors(check(source.replace("P", "softmax(pred, 1)"), "cross_entropy")) == ["log_of_zero"]
    report = check(source.replace("P", "pred"), "cross_entropy")
    assert report.passed
    assert notes(report) == ["log_of_zero"]


CONTAINER = """
class Linear:
    def __init__(self, n_in, n_out): self.W, self.b = np.ones((n_in, n_out)), np.zeros(n_out)
    def forward(self, x): self.x = x; return x @ self.W + self.b
    def backward(self, g): self.dW, self.db = self.x.T @ g, g.sum(0); return g @ self.W.T
class Tanh:
    def forward(self, x): self.y = np.tanh(x); return self.y
    def backward(self, g): return g * (1 - self.y**2)
class Sequential:
    def __init__(self, *layers): self.layers = layers
    def forward(self, x):
        for layer in self.layers: x = layer.forward(x)
        return x
    def backward(self, g):
        for layer in reversed(self.layers): g = layer.backward(g)
        return g
"""
FUNCTIONS = """
def forward(params, x):
    z1 = x @ params["W1"] + params["b1"]
    a1 = np.tanh(z1)
    z2 = a1 @ params["W2"] + params["b2"]
    a2 = np.tanh(z2)
    return a2 @ params["W3"] + params["b3"], (x, z1, a1, z2, a2)
def backward(params, cache, dout):
    x, z1, a1, z2, a2 = cache
    d2 = dout @ params["W3"].T * (1 - a2**2)
    d1 = d2 @ params["W2"].T * (1 - a1**2)
    return {"W1": x.T @ d1, "b1": d1.sum(0), "W2": a1.T @ d2, "b2": d2.sum(0), "W3": a2.T @ dout, "b3": dout.sum(0)}
"""
FROM_TARGETS = """
class MLP:
    def __init__(self, sizes):
        self.weights = [np.ones((m, n)) for n, m in zip(sizes, sizes[1:])]
        self.biases = [np.zeros((m, 1)) for m in sizes[1:]]
    def forward(self, X):
        self.A = [X]
        for W, b in zip(self.weights, self.biases): self.A.append(1 / (1 + np.exp(-(W @ self.A[-1] + b))))
        return self.A[-1]
    def backward(self, Y, lr):
        delta = (self.A[-1] - Y) / Y.shape[1]
        for i in reversed(range(len(self.weights))):
            below = self.weights[i].T @ delta * self.A[i] * (1 - self.A[i])
            self.weights[i] -= lr * delta @ self.A[i].T
            self.biases[i] -= lr * delta.sum(1, keepdims=True)
            delta = below
"""
FUSED = """
class Dense:
    def __init__(self, n_in, n_out, activation): self.W, self.b, self.relu = np.ones((n_in, n_out)), np.zeros(n_out), activation == "relu"
    def forward(self, x): self.x, self.z = x, x @ self.W + self.b; return np.maximum(self.z, 0) if self.relu else self.z
    def backward(self, g):
        g = g * (self.z > 0) if self.relu else g
        self.dW, self.db = self.x.T @ g, g.sum(0)
        return g @ self.W.T
"""
DEEP = [4, 6, "tanh", 6, "tanh", 2]


@pytest.mark.parametrize(
    ("source", "stack"),
    [
        (CONTAINER, DEEP),
        (CONTAINER, [784, 128, "tanh", 10]),
        (CONTAINER, [3, 3, "tanh", 3]),
        (FUNCTIONS, DEEP),
        (FROM_TARGETS, [2, 5, "sigmoid", 1, "sigmoid"]),
        (FUSED, [5, 3, "relu"]),
        (FUSED + CONTAINER[CONTAINER.index("class Sequential") :], [4, 5, "relu", 3]),
    ],
)
def test_a_right_network_passes(check, source, stack):
    report = check(source, stack=stack)
    assert report.passed, report


@pytest.mark.parametrize(
    ("mistake", "source", "old", "new", "place"),
    [
        ("activation_grad_missing", FUNCTIONS, " * (1 - a1**2)", "", "right down to Linear 2 of 3, and wrong below it"),
        ("activation_grad_wrong_value", FUNCTIONS, "(1 - a2**2)", "(1 - a1**2)", "right down to Linear 3 of 3"),
        ("output_formula_on_input", FUNCTIONS, "(1 - a1**2)", "(1 - z1**2)", "right down to Linear 2 of 3"),
        ("activation_grad_of_another", FUNCTIONS, "(1 - a1**2)", "(z1 > 0)", "right down to Linear 2 of 3"),
        ("weight_grad_wrong_input", FUNCTIONS, "a2.T @", "z2.T @", "already wrong at its start"),
        ("activation_after_last_layer", CONTAINER, "return x\n", "return np.tanh(x)\n", "right as far as"),
        ("activation_missing", FUNCTIONS, "np.tanh(z2)", "z2", "right as far as Linear 2 of 3"),
        ("other_activation", FUNCTIONS, "np.tanh(z1)", "np.maximum(z1, 0)", "right as far as Linear 1 of 3"),
        ("bias_missing", FUNCTIONS, ' + params["b2"]', "", "right as far as the tanh after Linear 1 of 3"),
        ("backward_in_forward_order", CONTAINER, "reversed(self.layers)", "self.layers", "backward raised ValueError"),
    ],
)
def test_a_mistake_in_a_network_and_its_place(check, mistake, source, old, new, place):
    report = check(source.replace(old, new), stack=DEEP)
    assert errors(report) == [mistake], report
    assert place in report.findings[0].message


def test_a_container_without_one_of_its_layers_gets_no_verdict(check):
    assert check(CONTAINER, stack=[4, 5, "gelu", 3]).outcome == "unchecked"


def test_a_network_points_to_a_wrong_layer_that_is_its_own_exercise():
    files, reports = Files({"hw.py": b"import numpy as np" + CONTAINER.replace("self.y**2", "self.y").encode()}), []
    for exercise in (Exercise(layer="tanh"), Exercise(layer="network", stack=map(str, DEEP))):
        cases = judge.draw(exercise, 0)
        reports.append(judge.assess(exercise, cases, attempt(files, exercise, cases)))
    judge.relate(reports)
    tanh, network = Report(*reports).findings
    assert tanh.mistake == "tanh_grad_missing_square"
    assert network.message.startswith("The network uses Tanh, which has a mistake of its own.")
