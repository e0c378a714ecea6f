"""Students' answers for Linear, sigmoid, ReLU and GELU in many styles, each with what it deserves.

What an answer deserves comes from how it was built, never from the grader.
"""

import random
import textwrap
from typing import NamedTuple


class Answer(NamedTuple):
    code: str
    share: float  # of the exercise's points
    mistake: str = ""


# Robustness is a tenth of an exercise, and the other parts share the rest.
_ONE_LINEAR_PART_WRONG = 1 - 0.9 / 4
_GRADIENT_WRONG = 1 - 0.9 / 2


def linear(rng: random.Random, wrong: bool, style: random.Random) -> Answer:
    """`style` picks the interface, and `rng` all that the interface hides."""
    shape = style.choice(["attributes", "attributes", "returned", "dict", "functions"])
    layout = style.choice(["out_in", "in_out", "in_out", "columns"])
    w, b = style.choice([("W", "b"), ("weight", "bias"), ("w", "b"), ("weights", "biases")])
    name = style.choice(["Linear", "Linear", "Dense", "LinearLayer", "FullyConnected", "Affine"])
    x, g = rng.choice(["x", "X", "inputs"]), rng.choice(["dout", "grad", "grad_output", "dY", "upstream"])
    own = "" if shape == "functions" else "self."
    weight, bias, kept = own + w, own + b, own + x
    times = rng.choice(["{} @ {}", "np.dot({}, {})", "{}.dot({})", "np.matmul({}, {})"]).format
    output, dx, dw, flipped = {
        "out_in": (times(x, f"{weight}.T"), times(g, weight), times(f"{g}.T", kept), times(f"{kept}.T", g)),
        "in_out": (times(x, weight), times(g, f"{weight}.T"), times(f"{kept}.T", g), times(f"{g}.T", kept)),
        "columns": (times(weight, x), times(f"{weight}.T", g), times(g, f"{kept}.T"), times(kept, f"{g}.T")),
    }[layout]
    over_samples = "axis=1, keepdims=True" if layout == "columns" else "axis=0"
    db = rng.choice([f"{g}.sum({over_samples})", f"np.sum({g}, {over_samples})"])
    mistakes = ["grad_averaged"] * 4 + ["weight_grad_transposed"] * 2 + ["bias_grad_total_sum"]
    mistake = rng.choice(mistakes) if wrong else ""
    db = {"grad_averaged": db.replace("sum", "mean"), "bias_grad_total_sum": f"{g}.sum()"}.get(mistake, db)
    dw = flipped if mistake == "weight_grad_transposed" else dw

    if shape == "functions":
        stem = "affine" if name == "Affine" else "linear"
        code = f"""
            def {stem}_forward({x}, {w}, {b}):
                out = {output} + {b}
                return out, ({x}, {w}, {b})

            def {stem}_backward({g}, cache):
                {x}, {w}, {b} = cache
                dx, dw = {dx}, {dw}
                return dx, dw, {db}
            """
    else:
        n, m = rng.choice([("in_features", "out_features"), ("n_in", "n_out"), ("input_dim", "output_dim")])
        sizes = f"{n}, {m}" if layout == "in_out" else f"{m}, {n}"
        gradients, result = {
            "attributes": (f"self.d{w}, self.d{b} = {dw}, {db}", dx),
            "returned": (f"d{w}, d{b} = {dw}, {db}", f"{dx}, d{w}, d{b}"),
            "dict": (f"self.grads = dict({w}={dw}, {b}={db})", dx),
        }[shape]
        code = f"""
            class {name}:
                def __init__(self, {n}, {m}):
                    {weight} = np.random.randn({sizes}) * {rng.randint(5, 99) / 1000}
                    {bias} = np.zeros({f"({m}, 1)" if layout == "columns" else m})

                def forward(self, {x}):
                    {kept} = {x}
                    return {output} + {bias}

                def backward(self, {g}):
                    {gradients}
                    return {result}
            """
    return Answer(textwrap.dedent(code).strip(), _ONE_LINEAR_PART_WRONG if mistake else 1, mistake)


_CDF = "0.5 * (1 + erf(x / np.sqrt(2)))"
_DENSITY = "np.exp(-0.5 * x**2) / np.sqrt(2 * np.pi)"
_INNER = "np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))"

# Each layer's class name, right outputs in terms of x, and right slopes in terms of x and the output y.
_RIGHT = {
    "sigmoid": ("Sigmoid", ["1 / (1 + np.exp(-x))", "0.5 * (1 + np.tanh(x / 2))"], ["y * (1 - y)", "(y - y**2)"]),
    "relu": ("ReLU", ["np.maximum(0, x)", "np.where(x > 0, x, 0.0)", "x * (x > 0)"], ["(x > 0)", "(y > 0)"]),
    "gelu": ("GELU", [f"x * {_CDF}", "0.5 * x * (1 + erf(x / 2**0.5))"], [f"({_CDF} + x * {_DENSITY})"]),
}
# A wrong output (or None) with its slope.
_WRONG: dict[str, dict[str, tuple[str | None, str]]] = {
    "sigmoid": {"output_formula_on_input": (None, "x * (1 - x)"), "derivative_sign_error": (None, "y * (1 + y)")},
    "relu": {"relu_mask_always_on": (None, "(y >= 0)")},
    "gelu": {
        "gelu_grad_missing_term": (None, _CDF),
        "gelu_tanh_approx": (
            f"0.5 * x * (1 + {_INNER})",
            f"(0.5 * (1 + {_INNER}) + 0.5 * x * (1 - {_INNER} ** 2) * np.sqrt(2 / np.pi) * (1 + 0.134145 * x**2))",
        ),
    },
}


def activation(layer: str, rng: random.Random, wrong: bool, style: random.Random) -> Answer:
    name, outputs, slopes = _RIGHT[layer]
    shape = style.choice(["class", "class", "cache", "derivative"])
    g = rng.choice(["dout", "grad", "grad_output", "upstream"])
    mistakes = [*_WRONG[layer], *_WRONG[layer], *([] if shape == "derivative" else ["upstream_ignored"])]
    mistake = rng.choice(mistakes) if wrong else ""
    if mistake == "output_formula_on_input":
        shape = "class"  # a bare derivative may take the output, and then this formula is right
    wrong_output, slope = _WRONG[layer].get(mistake, (None, rng.choice(slopes)))
    output = wrong_output or rng.choice(outputs)
    gradient = f"1.0 * {slope}" if mistake == "upstream_ignored" else f"{g} * {slope}"
    code = {
        "class": f"""
            class {name}:
                def forward(self, x):
                    self.x = x
                    self.y = {output}
                    return self.y

                def backward(self, {g}):
                    x, y = self.x, self.y
                    return {gradient}
            """,
        "cache": f"""
            def {layer}_forward(x):
                y = {output}
                return y, (x, y)

            def {layer}_backward({g}, cache):
                x, y = cache
                return {gradient}
            """,
        "derivative": f"""
            def {layer}(x):
                return {output}

            def {layer}_{rng.choice(["prime", "derivative", "grad"])}(x):
                y = {layer}(x)
                return 1.0 * {slope}
            """,
    }[shape]
    return Answer(textwrap.dedent(code).strip(), 0 if wrong_output else _GRADIENT_WRONG if mistake else 1, mistake)
