"""Right layers in styles that the specimens do not have, and stated conventions."""

import pytest

from verdicts import conventions, errors, notes, parts

LINEARS = {
    "the lesson's": """
        class Linear:
            def __init__(self, in_features, out_features):
                self.W = np.random.randn(out_features, in_features) * np.sqrt(2 / (in_features + out_features))
                self.b, self.input = np.zeros(out_features), None
            def forward(self, x):
                self.input = x
                return x @ self.W.T + self.b
            def backward(self, grad_output):
                if self.input.ndim == 1:
                    return grad_output @ self.W, np.outer(grad_output, self.input), grad_output
                return grad_output @ self.W, grad_output.T @ self.input, grad_output.sum(axis=0)
            def count_parameters(self):
                return self.W.size + self.b.size
    """,
    "bias folded in first": """
        def dense(X, theta): return np.c_[np.ones(len(X)), X] @ theta.T
        def dense_grad(X, theta, delta): return delta.T @ np.c_[np.ones(len(X)), X], delta @ theta[:, 1:]
    """,
    "no bias": """
        class Dense:
            def __init__(self, n, m): self.w = np.ones((n, m))
            def forward(self, x): self.x = x; return x @ self.w
            def backward(self, g): self.dw = self.x.T @ g; return g @ self.w.T
    """,
    "made by the first call": """
        class Dense:
            def __init__(self, units): self.units, self.W = units, None
            def __call__(self, x):
                if self.W is None: self.W, self.b = np.ones((x.shape[1], self.units)), np.zeros(self.units)
                self.x = x
                return x @ self.W + self.b
            def backward(self, g): return {"x": g @ self.W.T, "W": self.x.T @ g, "b": g.sum(0)}
    """,
    "an input shape and an optimiser": """
        import copy
        class Dense:
            def __init__(self, n_units, input_shape=None): self.n_units, self.input_shape, self.W = n_units, input_shape, None
            def initialize(self, optimizer):
                self.W, self.w0 = np.ones((self.input_shape[0], self.n_units)), np.zeros((1, self.n_units))
                self.opt = copy.copy(optimizer)
            def forward_pass(self, X, training=True): self.X = X; return X @ self.W + self.w0
            def backward_pass(self, accum_grad):
                W = self.W
                self.W = self.opt.update(W, self.X.T @ accum_grad)
                self.w0 = self.opt.update(self.w0, accum_grad.sum(0, keepdims=True))
                return accum_grad @ W.T
    """,
    "a method for each kind of gradient": """
        class Linear:
            def __init__(self, n_in, n_out):
                self.W, self.b = np.ones((n_out, n_in)), np.ones(n_out)
                self.gradW, self.gradb = np.zeros_like(self.W), np.zeros_like(self.b)
            def updateOutput(self, input): return input @ self.W.T + self.b
            def updateGradInput(self, input, gradOutput): return gradOutput @ self.W
            def accGradParameters(self, input, gradOutput): self.gradW += gradOutput.T @ input; self.gradb += gradOutput.sum(0)
            def zeroGradParameters(self): self.gradW.fill(0); self.gradb.fill(0)
    """,
    "a function for each gradient": """
        def linear(x, W, b): return x @ W + b
        def linear_grad_x(dy, W): return dy @ W.T
        def linear_grad_w(dy, x): return x.T @ dy
        def linear_grad_b(dy): return dy.sum(0)
    """,
    "one row at a time, with an update": """
        class FCLayer:
            def __init__(self, n, m): self.weights, self.bias = np.ones((n, m)), np.ones((1, m))
            def forward(self, row): self.row = row; return row @ self.weights + self.bias
            def backward(self, output_error, learning_rate):
                below = output_error @ self.weights.T
                self.weights -= learning_rate * self.row.T @ output_error
                self.bias -= learning_rate * output_error
                return below
    """,
    "gradients as properties": """
        class Linear:
            def __init__(self, a, b): self.W, self.b = np.ones((a, b)), np.zeros(b)
            def forward(self, x, retain_derived=True): self._x = x if retain_derived else None; return x @ self.W + self.b
            def backward(self, g): self._g = g; return g @ self.W.T
            grad_W = property(lambda self: self._x.T @ self._g)
            grad_b = property(lambda self: self._g.sum(0))
    """,
    "a learning rate written in": """
        class FC:
            def __init__(self, a, b): self.w, self.c = np.ones((a, b)), np.zeros(b)
            def forward(self, x): self.x = x; return x @ self.w + self.c
            def backward(self, g):
                below = g @ self.w.T
                self.w -= 0.003 * self.x.T @ g
                self.c -= 0.003 * g.sum(0)
                return below
    """,
    "gradients worked out in the update": """
        class Dense:
            def __init__(self, n_in, n_out): self.W, self.b = np.ones((n_in, n_out), "f4"), np.zeros(n_out, "f4")
            def forward(self, x): self.x = x; return x @ self.W + self.b
            def backward(self, g): self.delta = g; return g @ self.W.T
            def update(self, lr): self.W -= lr * self.x.T @ self.delta; self.b -= lr * self.delta.sum(0)
    """,
    "new parameters handed back": """
        def dense_forward(x, W, b): return x @ W + b
        def dense_backward(g, x, W, b, lr): return g @ W.T, W - lr * x.T @ g, b - lr * g.sum(0)
    """,
    "a dict from an init function": """
        def init_linear(n_in, n_out, rng): return {"kernel": rng.normal(size=(n_in, n_out)), "offset": np.zeros(n_out)}
        def linear_apply(params, x): return x @ params["kernel"] + params["offset"]
        def linear_vjp(params, x, g): return {"kernel": x.T @ g, "offset": g.sum(0)}, g @ params["kernel"].T
    """,
    "a dict from nowhere": """
        def forward(x, params): return x @ params["weights"] + params["bias"]
        def backward(g, x, params): return g @ params["weights"].T, x.T @ g, g.sum(0)
    """,
    "a callback": """
        def linear(x, W, b):
            def back(dy): return dy @ W, dy.T @ x, dy.sum(0)
            return x @ W.T + b, back
    """,
    "closures": """
        def make_dense(n_in, n_out):
            W, b, kept = np.ones((n_in, n_out)), np.zeros(n_out), {}
            def forward(x): kept["x"] = x; return x @ W + b
            def backward(g): return g @ W.T, kept["x"].T @ g, g.sum(0)
            return forward, backward
    """,
    "a context": """
        class LinearFunction:
            @staticmethod
            def forward(ctx, x, weight, bias=None): ctx.save_for_backward(x, weight); return x @ weight.T + bias
            @staticmethod
            def backward(ctx, g): x, weight = ctx.saved_tensors; return g @ weight, g.T @ x, g.sum(0)
    """,
    "nested lists": """
        class Linear:
            def __init__(self, n_in, n_out): self.W, self.b = [[0.1] * n_in for _ in range(n_out)], [0.0] * n_out
            def forward(self, rows):
                assert isinstance(rows, list)
                self.rows = rows
                return [[sum(w * v for w, v in zip(ws, row)) + b for ws, b in zip(self.W, self.b)] for row in rows]
            def backward(self, g):
                self.dW = [[sum(a * b for a, b in zip(gs, xs)) for xs in zip(*self.rows)] for gs in zip(*g)]
                self.db = [sum(gs) for gs in zip(*g)]
                return [[sum(a * b for a, b in zip(row, ws)) for ws in zip(*self.W)] for row in g]
    """,
    "a list of neurons": """
        class Neuron:
            def __init__(self, n): self.w, self.b = np.ones(n), 0.0
        class Layer:
            def __init__(self, n_in, n_out): self.neurons = [Neuron(n_in) for _ in range(n_out)]
            def forward(self, X): self.X = X; return np.stack([X @ n.w + n.b for n in self.neurons], axis=1)
            def backward(self, G):
                for j, n in enumerate(self.neurons): n.dw, n.db = G[:, j] @ self.X, G[:, j].sum()
                return G @ np.array([n.w for n in self.neurons])
    """,
    "parameters set from outside": """
        class Affine:
            def __init__(self): self.W = self.b = None
            def forward(self, x): self.x = x; return x @ self.W + self.b
            def backward(self, g): self.dW, self.db = self.x.T @ g, g.sum(0); return g @ self.W.T
    """,
    "outputs before inputs, and an unused activation": """
        class Dense:
            def __init__(self, units, fan_in, activation="relu", use_bias=True):
                self.W, self.b, self.activation = np.ones((units, fan_in)), np.zeros((units, 1)), activation
            def forward(self, A):
                self.A, Z = A, self.W @ A + self.b
                return np.maximum(Z, 0) if self.activation == "relu" else Z
            def backward(self, dZ): return self.W.T @ dZ, dZ @ self.A.T, dZ.sum(1, keepdims=True)
    """,
    "the error as target minus output": """
        class Dense:
            def __init__(self, n_in, n_out): self.W, self.b = np.ones((n_in, n_out)), np.zeros(n_out)
            def forward(self, x): self.x = x; return x @ self.W + self.b
            def backward(self, error, lr):
                below = error @ self.W.T
                self.W += lr * self.x.T @ error
                self.b += lr * error.sum(0)
                return below
    """,
}
ACTIVATIONS = {
    "the lesson's sigmoid": ("sigmoid", """
        class SigmoidActivate:
            def Activate(self, input): return 1 / (1 + math.exp(-input))
            def DerivActivate(self, output): return output * (1 - output)
    """),
    "the lesson's GELU": ("gelu", """
        class GeluActivate:
            def Activate(self, input): return 0.5 * input * (1 + math.erf(input / math.sqrt(2)))
            def DerivActivate(self, input, output):
                return 0.5 * (1 + math.erf(input / math.sqrt(2))) + input * math.exp(-input**2 / 2) / math.sqrt(2 * math.pi)
    """),
    "any names": ("tanh", "f = lambda v: np.tanh(v)\ndf = lambda v: 1 / np.cosh(v) ** 2"),
    "static methods side by side": ("relu", """
        class Activations:
            @staticmethod
            def sigmoid(x): return 1 / (1 + np.exp(-x))
            @staticmethod
            def relu(x): return np.maximum(x, 0)
            @staticmethod
            def relu_prime(x): return x > 0
    """),
    "chosen by a word": ("relu", """
        def activate(z, kind): return np.maximum(z, 0) if kind == "relu" else np.tanh(z)
        def activate_backward(dA, z, kind): return dA * (z > 0 if kind == "relu" else 1 - np.tanh(z) ** 2)
    """),
    "a derivative of what is kept": ("tanh", """
        class Tanh:
            def forward(self, x): self.state = np.tanh(x); return self.state
            def derivative(self): return 1 - self.state**2
    """),
    "one function for both passes": ("relu", "def relu(x, grad=None): return np.maximum(x, 0) if grad is None else grad * (x > 0)"),
    "an output named like a setting": ("sigmoid", "def f(x): return 1 / (1 + np.exp(-x))\ndef f_backward(dA, activation): return dA * activation * (1 - activation)"),
    "a flat list": ("relu", """
        def relu(xs): return [max(0.0, x) for x in xs]
        def relu_grad(xs): return [1.0 if x > 0 else 0.0 for x in xs]
    """),
    "a Jacobian": ("softmax", """
        def softmax(v): e = np.exp(v - v.max()); return e / e.sum()
        def softmax_jacobian(v): s = softmax(v); return np.diag(s) - np.outer(s, s)
    """),
    "a slope that must be given": ("leaky_relu", """
        def leaky_relu(x, alpha): return np.where(x > 0, x, alpha * x)
        def leaky_relu_grad(x, alpha): return np.where(x > 0, 1, alpha)
    """),
    "a numerical derivative": ("silu", """
        def swish(x): return x / (1 + np.exp(-x))
        def swish_derivative(x, h=1e-5): return (swish(x + h) - swish(x - h)) / (2 * h)
    """),
}  # fmt: skip
ODD = """
    class Thing:
        def __init__(self, spec): self.M, self.v = np.ones(spec["shape"]), np.ones(spec["shape"][0])
        def go(self, packet): self.x = packet["rows"]; return {"rows": self.x @ self.M.T + self.v}
        def og(self, packet): g = packet["rows"]; return g @ self.M, g.T @ self.x, g.sum(0)
"""


@pytest.mark.parametrize("style", LINEARS)
def test_a_right_linear_layer_passes(check, style):
    report = check(LINEARS[style], "linear")
    assert report.passed, report


@pytest.mark.parametrize("style", ACTIVATIONS)
def test_a_right_activation_passes(check, style):
    layer, source = ACTIVATIONS[style]
    report = check(source, layer)
    assert report.passed, report


def test_the_report_says_how_the_code_was_read(check):
    assert "W is (out, in), samples in rows, backward returns (dx, dW, db)" in check(LINEARS["the lesson's"]).text()
    assert conventions(check(LINEARS["bias folded in first"]))["bias"] == "first"


def test_the_lessons_sigmoid_passes_with_a_note_on_its_overflow(check):
    report = check(ACTIVATIONS["the lesson's sigmoid"][1])
    assert notes(report) == ["overflow_at_large_input"]
    assert conventions(report)["derivative"] == "output"


def test_the_optional_parts(check):
    also, source = ["vector", "xavier", "param_count"], LINEARS["the lesson's"]
    assert parts(check(source, also=also)).items() >= dict.fromkeys(also, "passed").items()
    assert errors(check(source.replace("np.sqrt(2", "(2"), also=also)) == ["init_variance_as_spread"]
    assert errors(
        check(
            source.replace("np.random.randn(out_features, in_features)", "np.zeros((out_features, in_features))"),
            also=also,
        )
    ) == ["init_constant"]
    assert parts(check(source.replace("in_features + out_features", "in_features"), also=also))["xavier"] == "failed"
    assert errors(check(source.replace(" + self.b.size", ""), also=also)) == ["param_count_bias"]
    assert parts(check(source.replace("ndim == 1", "ndim == 0"), also=also))["vector"] == "failed"


def test_a_stated_convention_is_held_to(check):
    assert check(LINEARS["the lesson's"], weight="out_in", samples="rows", gradients="returned").passed
    assert not check(LINEARS["the lesson's"], samples="columns").passed
    assert not check(LINEARS["the lesson's"], weight="in_out").passed
    assert errors(check(ACTIVATIONS["the lesson's sigmoid"][1], derivative="input")) == ["output_formula_on_input"]


def test_calls_can_be_stated(check):
    source = """
        class Thing:
            def __init__(self, flag, a, b): assert flag is True; self.M, self.v = np.ones((a, b)), np.ones(a)
            def go(self, mode, stuff): assert mode is None; return stuff @ self.M.T + self.v
            def og(self, p, q): return q.sum(0), q @ self.M, q.T @ p
    """
    stated = {"build": "(true, outputs, inputs)", "forward": "go(none, x)", "backward": "og(x, grad_output)"}
    assert check(source, "linear").outcome == "unchecked"
    assert check(source, "linear", **stated, returns="grad_bias, grad_input, grad_weight").passed


def test_code_that_fits_no_convention_gets_no_verdict_and_an_adapter_covers_it(check):
    def adapter(code, x, weight, bias, grad_output):
        thing = code.Thing({"shape": weight.shape})
        thing.M, thing.v = weight, bias
        return thing.go({"rows": x})["rows"], *thing.og({"rows": grad_output})

    report = check(ODD, "linear")
    assert report.outcome == "unchecked"
    assert "Tried: Thing(" in report.text()
    assert check(ODD, "linear", adapter=adapter).passed
    assert errors(check(ODD.replace("g.sum(0)", "g.mean(0)"), "linear", adapter=adapter)) == ["grad_averaged"]
    assert check(ODD.replace("Thing", "Other"), "linear", adapter=adapter).outcome == "missing"
    assert check(ODD.replace("def go", "def run"), "linear", adapter=adapter).outcome == "unchecked"
