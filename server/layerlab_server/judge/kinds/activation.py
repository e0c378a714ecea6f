"""An activation: its cases, its answers, and its curve."""

from collections.abc import Sequence

import numpy as np

from layerlab.harness.conventions import slope_of
from layerlab.harness.records import Arrays, Case, Reading
from layerlab.harness.wording import say
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import Curve, Text
from layerlab_server.core.activations import activation
from layerlab_server.judge.comparison import Comparison
from layerlab_server.judge.kinds.kind import (
    Answer,
    Conventions,
    Expected,
    Index,
    Kind,
    by_hand,
    signed,
    uniform,
    with_history,
)
from layerlab_server.judge.mistakes import activation as elementwise
from layerlab_server.judge.mistakes import gated, softmax
from layerlab_server.judge.naming import reproduces, wrong_function
from layerlab_server.judge.numbers import listed, short

# Close together near zero, where curves bend and thresholds lie. The first is negative and the middle one is 0.
_HALF = np.array([0.005, 0.1, 0.3, 0.6, 0.9, 1.2, 1.5, 1.9, 2.3, 2.8, 3.4, 4.2, 5.2, 6.5])
_GRID = np.concatenate([-_HALF[::-1], [0], _HALF, [8]]).reshape(3, 10)
_MISTAKES = {"softmax": softmax.mistake} | dict.fromkeys(("gelu", "gelu_tanh", "silu"), gated.mistake)
_LARGE = np.array([[30, 60, 100], [400, 750, 1000]], float)
_SIGNS = np.array([[1, -1, 1], [-1, 1, -1]])


class Activation(Kind):
    extras = ("vector",)
    statable = (*Kind.statable, "derivative")

    def __init__(self, exercise: Exercise) -> None:
        super().__init__(exercise)
        self.slope = slope_of(exercise)
        self.core = activation(self.layer, self.slope)
        self.mistakes = _MISTAKES.get(self.layer, elementwise.mistake)
        self.gradients = () if self.layer == "step" else Kind.gradients

    def draw(self, rng: np.random.Generator) -> list[Case]:
        upstream = signed(rng, 0.25, 2, 3, 10)

        def inputs(x: Array) -> Arrays:
            return {"x": x.astype(np.float32).astype(float), "grad_output": upstream[: len(x), : x.shape[1]]}

        small = _SIGNS * rng.permuted(np.array([[0.5, 1.5, 2], [0.5, 1, 2]]), axis=1)
        # Against the input's sign in places, so that a mask taken from the wrong array shows.
        small_upstream = by_hand(rng, (2, 3), 2, 3) * np.array([[1, 1, -1], [-1, 1, 1]])
        cases = [Case("small", {"x": small, "grad_output": small_upstream})]
        if self.layer == "softmax":
            levels = np.array([[1000], [0], [-1000]])
            drawn = {
                "batch": uniform(rng, -3, 3, 3, 5),
                "square": uniform(rng, -3, 3, 3, 3),
                "large": uniform(rng, -2, 2, 3, 4) + levels,
            }
        else:
            jitter = uniform(rng, 0.96, 1.04, 3, 10)
            drawn = {
                "batch": _GRID * jitter,
                "large_positive": _LARGE * jitter[:2, :3],
                "large_negative": -_LARGE * jitter[:2, :3],
            }
        cases += [Case(name, inputs(x)) for name, x in drawn.items()]
        cases.append(
            Case("integers", inputs(_SIGNS * rng.permuted(np.array([[1, 2, 3], [1, 2, 3]]), axis=1)), integers=True)
        )
        cases += with_history(rng, inputs(signed(rng, 0.25, 2, 2, 3)))
        if "vector" in self.exercise.also:
            cases.append(Case("vector", {"x": signed(rng, 0.25, 2, 4), "grad_output": upstream[0, :4]}))
        return cases

    def answer(self, inputs: Arrays, conventions: Conventions) -> Answer:
        x, upstream = inputs["x"], inputs["grad_output"]
        y, scale = self.core.forward(x), 1 + np.abs(x) / 4
        if self.layer == "step":
            return {"output": Expected(y + (x == 0) / 2, 1.0, (x == 0) / 2, x == 0)}
        gradient, size = self.core.backward(x, upstream), np.abs(upstream)
        if self.layer in ("relu", "leaky_relu"):  # at the kink, anything between the two sides
            sides = 3 if conventions.get("gradients") == "autograd" else 1  # PyTorch may add the two up
            half = (x == 0) * ((1 - (self.slope if self.layer == "leaky_relu" else 0)) / 2)
            return {
                "output": Expected(y, scale + y),
                "grad_input": Expected(gradient + half * upstream, 1 + size, sides * half * size, x == 0),
            }
        return {"output": Expected(y, scale + np.abs(y)), "grad_input": Expected(gradient, scale * (1 + size))}

    def results(self, reading: Reading, cases: Sequence[Case]) -> dict[str, Arrays]:
        results = super().results(reading, cases)
        for case in cases:
            seen, upstream = results.get(case.name, {}), case.inputs["grad_output"]
            if (derivative := seen.pop("derivative", None)) is not None:
                fits = derivative.shape == upstream.shape
                seen["grad_input"] = (derivative * upstream).astype(derivative.dtype) if fits else derivative
        return results

    def fact(
        self, role: str, index: Index, inputs: Arrays, actual: str, expected: str, conventions: Conventions
    ) -> list[Text]:
        x, upstream = inputs["x"], inputs["grad_output"]
        if self.layer == "softmax":
            row, at = index[:-1], f"{role}[{index[-1]}]"
            fact = say(
                "For the sample x = {x}, {at} is {actual}, expected {expected}.",
                x=listed(x[row]),
                at=at,
                actual=actual,
                expected=expected,
            )
            given = say("The upstream gradient is {upstream}.", upstream=listed(upstream[row]))
            return [fact] if role == "output" else [fact, given]
        if role == "output":
            return [
                say(
                    "At x = {x} the output is {actual}, expected {expected}.",
                    x=short(x[index]),
                    actual=actual,
                    expected=expected,
                )
            ]
        return [
            say(
                "At x = {x}, with an upstream gradient of {upstream}, grad_input is {actual}, expected {expected}.",
                x=short(x[index]),
                upstream=short(upstream[index]),
                actual=actual,
                expected=expected,
            )
        ]

    def is_consequence(self, comparison: Comparison, role: str) -> bool:
        if "output" not in comparison.problems:
            return False
        if self.layer == "softmax":
            return reproduces(comparison, role, lambda c: softmax.backward(c.own, c.g))
        from_output = elementwise.FROM_OUTPUT.get(self.layer)
        if from_output and reproduces(comparison, role, lambda c: c.g * from_output(c.own)):
            return True
        # Otherwise it may be the true derivative of the wrong function.
        wrong = wrong_function(comparison.problems["output"])
        step = 1e-6
        return wrong is not None and reproduces(
            comparison, role, lambda c: c.g * (wrong(c.x + step, c) - wrong(c.x - step, c)) / (2 * step)
        )

    def locate(self, comparison: Comparison, role: str) -> list[Text]:
        wrong = comparison.wrong_entries("batch", role)
        if self.layer == "softmax" or comparison.problems[role].mistake or wrong is None or not wrong.any():
            return []
        x = comparison.cases["batch"].inputs["x"]
        low, high = x[wrong].min(), x[wrong].max()
        if high <= 0 and low == x.min():
            return [say("It is right above x = {x}, and wrong from there down.", x=short(round(high, 2) + 0))]
        if low >= 0 and high == x.max():
            return [say("It is right below x = {x}, and wrong from there up.", x=short(round(low, 2)))]
        if low > x.min() or high < x.max():
            return [
                say(
                    "It is wrong between x = {low} and x = {high}.",
                    low=short(round(low, 2)),
                    high=short(round(high, 2)),
                )
            ]
        return []

    def curves(self, comparison: Comparison) -> list[Curve]:
        inputs, found = comparison.cases["batch"].inputs, []
        for role in ("output", *self.gradients) if self.layer != "softmax" else ():
            wrong = comparison.wrong_entries("batch", role)
            if wrong is not None and wrong.any():
                upstream = inputs["grad_output"] if role == "grad_input" else 1
                expected, actual = (
                    array / upstream
                    for array in (comparison.answers["batch"][role].value, comparison.results["batch"][role])
                )
                found.append(
                    Curve(
                        part=role,
                        x=inputs["x"].ravel(),
                        expected=expected.ravel(),
                        actual=actual.astype(np.float32).ravel(),
                    )
                )
        return found
