"""A Linear layer: its cases and answers, and its gradients when only an update shows them."""

from collections.abc import Sequence

import numpy as np

from layerlab.harness.records import Arrays, Case, Reading
from layerlab.harness.wording import error, say
from layerlab.v1.report_pb2 import Finding, Text
from layerlab_server.core import linear
from layerlab_server.judge.comparison import Comparison
from layerlab_server.judge.kinds.kind import (
    ORDINARY,
    Answer,
    Conventions,
    Expected,
    Index,
    Kind,
    by_hand,
    signed,
    with_history,
)
from layerlab_server.judge.mistakes import linear as mistakes
from layerlab_server.judge.numbers import listed, short, wrong_entry

_RATES = (1e-4, 100.0)


class Linear(Kind):
    gradients: tuple[str, ...] = ("grad_input", "grad_weight", "grad_bias")
    extras: tuple[str, ...] = ("vector", "xavier", "param_count")
    statable: tuple[str, ...] = (*Kind.statable, "weight", "bias", "reduction", "returns")
    mistakes = mistakes.mistake

    def parts(self) -> list[str]:
        return [part for part in super().parts() if part != "grad_bias" or self.stated.get("bias") != "none"]

    def draw(self, rng: np.random.Generator) -> list[Case]:
        def inputs(batch: int, n: int, m: int) -> Arrays:
            x, upstream, weight, bias = np.split(
                signed(rng, 0.25, 2, batch * (n + m) + m * n + m), np.cumsum([batch * n, batch * m, m * n])
            )
            return {
                "x": x.reshape(batch, n),
                "grad_output": upstream.reshape(batch, m),
                "weight": weight.reshape(m, n),
                "bias": bias,
            }

        small = {
            "x": by_hand(rng, (-2, -1, 1, 2, 3), 4, 3),
            "grad_output": by_hand(rng, (0.5, 1, 2, 3), 4, 2),
            "weight": by_hand(rng, (-2, -1, 0.5, 1, 2), 2, 3),
            "bias": rng.permutation([0.5, -1.0]),
        }
        batch, other = inputs(5, 7, 3), inputs(2, 4, 3)
        cases = [Case("small", small), Case("batch", batch), Case("square", inputs(3, 3, 3))]
        cases += [
            Case("large", batch | {"x": 512 * batch["x"][::-1]}),
            Case("integers", other | {"x": np.ceil(2 * other["x"])}, integers=True),
        ]
        cases += with_history(rng, other)
        if "vector" in self.exercise.also:
            cases.append(Case("vector", other | {"x": other["x"][0], "grad_output": other["grad_output"][0]}))
        if {"xavier", "param_count"} & set(self.exercise.also):
            # Enough weights to tell Xavier's spread from He's and LeCun's, with no chance of a false alarm.
            cases.append(Case("fresh", inputs(2, 30, 90)))
        return cases

    def variants(self, reading: Reading) -> list[dict[str, str]]:
        if "reduction" in self.stated:
            return [{"reduction": self.stated["reduction"].removesuffix("_all")}]
        return [{"reduction": "sum"}] if self.exercise.for_marks else [{"reduction": "sum"}, {"reduction": "mean"}]

    def waived(self, reading: Reading) -> set[str]:
        return {"grad_bias"} if reading.conventions.get("bias") == "none" and not self.exercise.for_marks else set()

    def answer(self, inputs: Arrays, conventions: Conventions) -> Answer:
        x, weight, upstream = inputs["x"], inputs["weight"], inputs["grad_output"]
        bias = None if conventions.get("bias") == "none" else inputs["bias"]
        grad_input, grad_weight, grad_bias = linear.backward(x, weight, upstream)
        count = len(x) if conventions.get("reduction") == "mean" and x.ndim > 1 else 1
        # Every drawn number but x is at most 3, which bounds the terms of each sum.
        largest, (m, n) = np.abs(x).max(), weight.shape
        return {
            "output": Expected(linear.forward(x, weight, bias), n * largest + 3),
            "grad_input": Expected(grad_input, 3.0 * m),
            "grad_weight": Expected(grad_weight / count, 1 + 2 * largest * len(x)),
            "grad_bias": Expected(grad_bias / count, 2.0 * len(x)),
        }

    def results(self, reading: Reading, cases: Sequence[Case]) -> dict[str, Arrays]:
        results = super().results(reading, cases)
        if any(role.startswith("step_") for seen in results.values() for role in seen):
            rate = float(np.clip(self._rate(reading, results, cases), *_RATES))
            for seen in results.values():
                for role in [role for role in seen if role.startswith("step_")]:
                    seen[role.replace("step_", "grad_")] = seen.pop(role) / rate
                seen["rate"] = np.array(rate)
        return results

    def _rate(self, reading: Reading, results: dict[str, Arrays], cases: Sequence[Case]) -> float:
        """The learning rate that the harness passed, or else the one that the steps share."""
        told = [seen["rate"] for seen in results.values() if "rate" in seen]
        if told and told[0].size == 1:
            return float(np.nan_to_num(told[0].item(), nan=1))
        estimates = []
        for role in [role for role in results.get("square", results.get("batch", {})) if role.startswith("step_")]:
            ratios = []
            for case in [case for case in cases if case.name in ORDINARY]:
                right = self.answer(case.inputs, reading.conventions).get(role.replace("step_", "grad_"))
                step = results.get(case.name, {}).get(role)
                if right and step is not None and step.shape == right.value.shape and right.value.any():
                    ratio = float((step * right.value).sum() / (right.value**2).sum())
                    if np.allclose(step, ratio * right.value, atol=1e-2 * np.abs(step).max()):
                        ratios.append((abs(ratio), abs(ratio) * len(case.inputs["x"])))
            if ratios:  # the second of each pair is the rate if the gradients are averaged
                estimates.append(
                    min(np.array(ratios).T, key=lambda rates: np.ptp(rates) / (rates.max() + 1e-30)).mean()
                )
        return float(np.nan_to_num(estimates[0], nan=1)) if estimates else 1.0

    def is_consequence(self, comparison: Comparison, role: str) -> bool:
        return _has_activation(comparison)

    def doubt(self, comparison: Comparison) -> Finding | None:
        if comparison.conventions.get("activation") != "optional" or not _has_activation(comparison):
            return None
        fact = say(
            "The layer applies an activation, and we found no way to switch that off, so this is no verdict on it."
        )
        if self.exercise.for_marks:
            advice = say("This exercise asks for a Linear alone. Have the layer apply no activation by default.")
        else:
            advice = say('To check the two together, give a stack, as in stack=[4, 3, "sigmoid"].')
        return error(fact, advice, part="output")

    def fact(
        self, role: str, index: Index, inputs: Arrays, actual: str, expected: str, conventions: Conventions
    ) -> list[Text]:
        x, weight, upstream = np.atleast_2d(inputs["x"]), inputs["weight"], np.atleast_2d(inputs["grad_output"])
        fact = wrong_entry(role, index, actual, expected, len(x), conventions)
        row, last = index[0] if len(index) > 1 else 0, index[-1]
        if role == "output":
            bias = 0 if conventions.get("bias") == "none" else inputs["bias"][last]
            given = say(
                "That sample is {x}, and that unit has the weights {weight} and the bias {bias}.",
                x=listed(x[row]),
                weight=listed(weight[last]),
                bias=short(bias),
            )
        elif role == "grad_input":
            given = say(
                "That sample's upstream gradient is {upstream}, and the weights from that input are {weight}.",
                upstream=listed(upstream[row]),
                weight=listed(weight[:, last]),
            )
        elif role == "grad_weight":
            given = say(
                "Across the batch, that input is {x} and that unit's upstream gradient is {upstream}.",
                x=listed(x[:, last]),
                upstream=listed(upstream[:, row]),
            )
        else:
            given = say(
                "Across the batch, that unit's upstream gradient is {upstream}.", upstream=listed(upstream[:, last])
            )
        return [fact, given]


def _has_activation(comparison: Comparison) -> bool:
    cause = comparison.problems.get("output")
    return cause is not None and cause.mistake is not None and cause.mistake.id == "activation_inside_linear"
