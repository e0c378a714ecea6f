"""Unwritten, missing, crashed and unchecked code, and what a check leaves alone."""

import random
import sys
import time
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import layerlab
import outside
from layerlab.harness.conventions import CONVENTIONS, LAYERS
from layerlab.harness.records import Attempt, Observation, Reading
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.check_pb2 import Exercise, Fault
from layerlab_server import judge
from verdicts import errors, parts

RNG = np.random.default_rng(1)


class Dense:
    made = 0

    def __init__(self, n_in, n_out):
        Dense.made += 1
        self.W = RNG.normal(size=(n_in, n_out)) + np.random.rand() + random.random()
        self.b = np.zeros(n_out)

    def forward(self, x):
        print("forward")
        self.x = x
        return x @ self.W + self.b

    def backward(self, grad):
        self.dW, self.db = self.x.T @ grad, grad.sum(0)
        return grad @ self.W.T


def relu(x):
    return np.maximum(x, 0)


def relu_grad(x):
    return x > 0


def test_a_check_leaves_objects_and_random_state_alone(lab, capsys):
    layer = Dense(784, 128)
    weight, made = layer.W.copy(), Dense.made
    states = random.getstate(), np.random.get_state()[1].tobytes(), np.random.get_state()[2], RNG.bit_generator.state
    assert lab.check(layer).passed
    assert lab.check(Dense).passed
    assert states == (
        random.getstate(),
        np.random.get_state()[1].tobytes(),
        np.random.get_state()[2],
        RNG.bit_generator.state,
    )
    assert (Dense.made, set(vars(layer))) == (made, {"W", "b"})
    np.testing.assert_array_equal(layer.W, weight)
    assert capsys.readouterr().out == ""


def test_functions_and_modules(lab):
    assert lab.check(relu, relu_grad).passed
    assert lab.check(relu).passed  # its derivative stands beside it
    assert lab.check(lambda x: np.tanh(x), lambda y: 1 - y * y, layer="tanh").passed
    assert lab.check(relu, relu_grad, layer="tanh").outcome == "wrong"
    module = types.ModuleType(__name__)
    module.Dense, module.relu, module.relu_grad = Dense, relu, relu_grad
    assert [(m.layer, m.outcome) for m in lab.check(module).messages] == [
        ("linear", pb.OUTCOME_RIGHT),
        ("relu", pb.OUTCOME_RIGHT),
    ]


def test_a_modules_table_of_functions(lab):
    module = types.ModuleType("tables")
    module.RELU = {"f": relu, "df": relu_grad}
    assert lab.check(module, layer="relu").passed


def test_an_assignment_says_that_it_asks_for_a_bias(graded):
    report = graded("def linear(x, W): return x @ W\ndef linear_backward(g, x, W): return g @ W.T, x.T @ g", "linear")
    assert parts(report)["grad_bias"] == "unwritten"
    assert "The layer has no bias" in report.text()


@pytest.mark.parametrize(
    "body",
    ["pass", "return None", "...", "raise NotImplementedError", "return NotImplemented", "out = None; return out, x"],
)
def test_a_template_is_not_written_yet(check, body):
    report = check(f"def relu(x):\n    {body}\ndef relu_grad(x):\n    {body}")
    assert report.outcome == "unwritten"
    assert "passed" not in parts(report).values()


def test_an_untouched_linear_template_is_not_written_yet(check):
    source = """
        class Linear:
            def __init__(self, in_features, out_features):
                self.W = None  # TODO
                self.b = None
            def forward(self, x):
                pass
            def backward(self, grad):
                pass
    """
    assert check(source).outcome == "unwritten"
    assert check(source.replace("self.W = None", "pass").replace("self.b = None", "")).outcome == "unwritten"


def test_a_half_written_backward_passes_only_what_is_there(check):
    source = """
        def affine_forward(x, w, b): return x @ w + b, (x, w)
        def affine_backward(dout, cache): return dout @ cache[1].T, None, None
    """
    states = parts(check(source))
    assert [states[p] for p in ("output", "grad_input", "grad_weight", "grad_bias")] == [
        "passed",
        "passed",
        "unwritten",
        "unwritten",
    ]


def test_forward_alone_passes_only_if_no_gradient_is_asked_for(check):
    assert check("def relu(x): return np.maximum(x, 0)").outcome == "unwritten"
    assert check("def relu(x): return np.maximum(x, 0)", gradients="none").passed


def test_a_helper_is_not_taken_for_a_missing_layer(check):
    source = "def relu(x): return np.maximum(x, 0)\ndef scale(x): return 2 * x\n"
    assert check(source, "gelu").outcome == "missing"
    assert check(source, "leaky_relu").outcome == "missing"
    assert check(source, "gelu", entry="scale").outcome == "wrong"


def test_a_guess_never_calls_what_writes_or_trains(check, tmp_path):
    source = f"""
        def keep(x): np.savetxt({str(tmp_path / "kept")!r}, x); return x
        def treinar(x, epocas=3):
            while True: pass
        class Diary:
            def __init__(self): self.file = open({str(tmp_path / "diary")!r}, "w")
            def __call__(self, x): return x
    """
    assert check(source, "tanh").outcome == "missing"
    assert [path.name for path in tmp_path.iterdir()] == ["work.py"]


def test_a_step_of_adam_is_not_taken_for_a_gradient(check):
    source = """
        class Dense:
            def __init__(self, n, m): self.W, self.b = np.ones((n, m)), np.zeros(m)
            def forward(self, x): self.x = x; return x @ self.W + self.b
            def backward(self, g, lr):
                below, self.mW = g @ self.W.T, 0.1 * self.x.T @ g
                self.W -= lr * self.mW / (abs(self.mW) + 1e-9)
                return below
    """
    assert check(source).outcome == "unchecked"


def test_an_object_that_cannot_be_looked_into_gets_no_verdict(check):
    source = """
        class Dense:
            def __init__(self, n, m): pass
            def forward(self, x): return x
            __dict__ = property(lambda self: 1 / 0)
    """
    assert "The checker itself failed" in check(source).text()


def test_running_out_of_memory_is_left_to_the_caller_as_a_limit(check, graded):
    source = "def relu(x): return np.broadcast_to(0.0, 2**58)"  # it takes no room until the harness copies it
    with pytest.raises(MemoryError):
        graded(source, "relu")
    report = check(source, "relu")
    assert report.outcome == "unchecked"
    assert "The memory ran out" in report.text()


def test_a_crash_shows_the_learners_line_and_the_shapes(check):
    source = """
        class Linear:
            def __init__(self, n_in, n_out): self.W, self.b = np.ones((n_in, n_out)), np.zeros(n_out)
            def forward(self, x): self.x = x; return x @ self.W + self.b
            def backward(self, g):
                self.dW = self.x @ g.T
                return g @ self.W.T
    """
    report = check(source)
    (finding,) = report.messages[0].findings
    assert report.outcome == "wrong"
    assert [(frame.file, frame.line, frame.code) for frame in finding.frames] == [
        ("work.py", 8, "self.dW = self.x @ g.T")
    ]
    assert "self.x (4, 3), g (4, 2)" in report.text()


@pytest.mark.parametrize(
    "line", ["return np.max(0, x)", "return np.maximum(X, 0)", "return np.maximun(x, 0)", "exit()"]
)
def test_a_crash_that_is_the_learners_own_is_wrong(check, line):
    assert check(f"def relu(x):\n    {line}\ndef relu_grad(x): return x > 0").outcome == "wrong"


def test_code_that_wants_its_own_tensor_type_is_not_called_wrong(check):
    assert check("def relu(t): return type(t)(np.maximum(t.values, 0))").outcome == "unchecked"


def test_a_dot_product_does_not_pass_as_scalar_code(check):
    source = "def tanh(x): return np.tanh(x)\ndef tanh_backward(dout, y): return np.dot(dout, 1 - y * y)"
    assert check(source).outcome == "wrong"


def test_tolerance_is_never_looser_than_float32(check):
    source = "def tanh(x): return np.tanh(x).astype(np.{})\ndef dtanh(x): return 1 - np.tanh(x) ** 2"
    assert check(source.format("float32")).passed
    assert parts(check(source.format("float16")))["output"] == "failed"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"layer": "gleu"}, "gelu"),
        ({"layer": "relu", "weight": "out_in"}, "samples"),
        ({"layer": "linear", "samples": "row"}, "rows"),
        ({"layer": "linear", "forward": "run(z)"}, "grad_output"),
        ({"layer": "network", "stack": [4, "relu"]}, "sizes in order"),
        ({"layer": "network", "stack": [4000, 4000]}, "300,000"),
    ],
)
def test_a_bad_exercise_is_refused_with_advice(lab, options, advice):
    with pytest.raises(layerlab.Error, match=advice):
        lab.check(relu, **options)


@pytest.mark.slow
def test_pytorch_modules_and_functions(lab):
    torch = outside.package("torch")

    class Tanh(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(y := x.tanh())
            return y

        @staticmethod
        def backward(ctx, grad):
            return grad * (1 - ctx.saved_tensors[0])

    for layer in (
        torch.nn.Linear,
        torch.nn.Linear(9, 2),
        torch.nn.GELU(),
        torch.nn.Softmax(dim=-1),
        torch.nn.MSELoss(),
        torch.nn.CrossEntropyLoss(),
    ):
        state = torch.get_rng_state()
        assert lab.check(layer).passed, lab.check(layer)
        assert torch.equal(state, torch.get_rng_state())
    assert errors(lab.check(Tanh)) == ["tanh_grad_missing_square"]
    assert errors(lab.check(torch.nn.GELU(approximate="tanh"), layer="gelu")) == ["gelu_tanh_approx"]
    net = torch.nn.Sequential(torch.nn.Linear(4, 5), torch.nn.ReLU(), torch.nn.Linear(5, 3))
    assert lab.check(net, stack=[4, 5, "relu", 3]).passed


ROLES = "output grad_input derivative grad_weight grad_bias grad_weight1 step_weight step_bias rate kept0 initial_weight param_count"
SHAPES = st.sampled_from([(), (2,), (2, 3), (4, 2), (4, 3), (3, 3), (5, 3), (3, 7), (3, 10)]) | array_shapes(
    min_dims=0, min_side=0
)
OBSERVATIONS = st.builds(
    Observation,
    st.dictionaries(st.sampled_from(ROLES.split()), arrays(st.sampled_from("fd"), SHAPES), max_size=5),
    st.dictionaries(
        st.sampled_from(["forward", "backward"]),
        st.builds(Fault, kind=st.sampled_from(["", "Unwritten", "Uncallable", "OverflowError"])),
    ),
)
CLAIMS = st.fixed_dictionaries(
    {}, optional={key: st.sampled_from([*values, "?"]) for key, values in CONVENTIONS.items()}
)


@given(st.sampled_from(LAYERS), CLAIMS, OBSERVATIONS, OBSERVATIONS)
def test_made_up_results_never_pass_and_never_crash_the_judge(layer, claims, usual, rare):
    exercise = Exercise(
        layer=layer,
        stack=["3", "4", "relu", "2"] * (layer == "network"),
        also=["xavier", "param_count"] * (layer == "linear"),
    )
    cases = judge.draw(exercise, 0)
    seen = {case.name: rare if case.name == "batch" else usual for case in cases}
    report = judge.assess(exercise, cases, Attempt([Reading(claims, seen)]))
    assert pb.PART_STATE_PASSED not in [part.state for part in report.parts]


def test_checks_from_several_threads_give_the_streams_back(lab):
    def tanh(x):
        time.sleep(0.001)  # lets the checks overlap
        return np.tanh(x)

    before = sys.stdin, sys.stdout, sys.stderr
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(lambda _: lab.check(tanh, layer="tanh"), range(12)))
    assert (sys.stdin, sys.stdout, sys.stderr) == before
    assert [parts(report)["output"] for report in reports] == [parts(lab.check(tanh, layer="tanh"))["output"]] * 12
