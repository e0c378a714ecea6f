"""A loss: any usual reduction, factor and form of input is right, as long as the gradient matches the value."""

import itertools
from collections.abc import Sequence

import numpy as np

from layerlab.harness.records import Arrays, Case, Reading
from layerlab.harness.wording import say
from layerlab.tensors import Array
from layerlab.v1.report_pb2 import Text
from layerlab_server.core import losses
from layerlab_server.core.activations import softmax
from layerlab_server.judge.comparison import Comparison
from layerlab_server.judge.kinds.kind import Answer, Conventions, Expected, Index, Kind, by_hand, signed, uniform
from layerlab_server.judge.mistakes import loss as mistakes
from layerlab_server.judge.numbers import listed, wrong_entry

_LARGEST_EPSILON = 1e-5  # inside a logarithm
_ANY_FINITE = 1e30
_BATCH = 7
_FORMULAS = {
    ("mse", "logits"): losses.mse,
    ("cross_entropy", "logits"): losses.cross_entropy_with_logits,
    ("cross_entropy", "probabilities"): losses.cross_entropy,
    ("binary_cross_entropy", "logits"): losses.binary_cross_entropy_with_logits,
    ("binary_cross_entropy", "probabilities"): losses.binary_cross_entropy,
}


class Loss(Kind):
    statable = (*Kind.statable, "reduction", "factor", "prediction", "target")
    mistakes = mistakes.mistake

    def draw(self, rng: np.random.Generator) -> list[Case]:
        width = 1 if self.layer == "binary_cross_entropy" else 3

        def inputs(batch: int, classes: int) -> Arrays:
            x = signed(rng, 0.25, 2, batch, classes)
            if self.layer == "mse":
                return {"x": x, "target": signed(rng, 0.25, 2, batch, classes)}
            # Drawn apart from the logits, or else they would give the softmax away.
            odds = uniform(rng, -1, 1, batch, max(classes, 2))
            return self._labelled(x, softmax(odds)[:, :classes], rng.permutation(np.arange(batch) % max(classes, 2)))

        small = inputs(2, width) | {"x": by_hand(rng, (-2, -1, 1, 2), 2, width)}
        if self.layer == "mse":
            small["target"] = by_hand(rng, (0, 0.5, 3), 2, width)
        else:
            small["probabilities"] = np.array([[0.2, 0.5, 0.3], [0.6, 0.1, 0.3]])[rng.permutation(2), :width]
        usual, earlier = inputs(4, width), inputs(4, width)
        cases = [Case("small", small), Case("batch", inputs(_BATCH, width if width == 1 else 5))]
        if width > 1:
            cases.append(Case("square", inputs(3, 3)))
        cases.append(Case("again", usual | {f"earlier_{name}": array for name, array in earlier.items()}))
        cases.append(Case("twin", usual | {f"other_{name}": array for name, array in earlier.items()}))
        if self.layer == "mse":
            return [*cases, Case("integers", usual | {"x": np.ceil(2 * usual["x"])}, integers=True)]
        sure = usual["target"]
        unlike = np.roll(sure, 1, axis=1) if width > 1 else 1 - sure
        levels = np.array([[1000], [0], [-1000], [0]])
        shifted = (
            usual | {"x": (usual["x"] * 64).round() / 64 + levels}
            if width > 1
            else usual | {"x": 1000 * (2 * sure - 1)}
        )

        def certain(of: Array) -> Arrays:
            return usual | {"x": 1000 * (of - 1) if width > 1 else 50 * (2 * of - 1), "probabilities": of}

        return [
            *cases,
            Case("large_sure", certain(sure)),
            Case("large_logits", shifted),
            Case("large_mistaken", certain(unlike)),
        ]

    def _labelled(self, x: Array, probabilities: Array, labels: Array) -> Arrays:
        inputs = {"x": x, "probabilities": probabilities.astype(np.float32).astype(float)}
        if self.layer == "binary_cross_entropy":
            return inputs | {"target": labels[:, None].astype(float)}
        return inputs | {"target": np.eye(x.shape[1])[labels], "labels": labels.astype(float)}

    def variants(self, reading: Reading) -> list[dict[str, str]]:
        seen = reading.observations.get("batch")
        size = seen.results["output"].size if seen and "output" in seen.results else 1
        value = "total" if size == 1 else "samples" if size == _BATCH else "entries"
        reductions = ["mean", "sum"]
        if self.layer != "binary_cross_entropy":
            # A loss that is left unreduced may still average over a sample's entries.
            reductions += ["mean_all"] if value == "total" else ["mean_all", "mean_entries"]
        if reading.conventions.get("samples") in ("one", "scalar"):
            if "reduction" in self.stated and "samples" not in self.stated:
                return []  # with one sample, a mean would pass for a sum
            reductions = [name for name in reductions if name in ("sum", "mean_entries")]
        factors = ["one", "half"] if self.layer == "mse" else ["one"]
        fused = ["input", "logits"] if reading.conventions.get("prediction") == "probabilities" else ["input"]
        options = [
            [self.stated[key]] if key in self.stated else values
            for key, values in (("reduction", reductions), ("factor", factors))
        ]
        # By its name, an NLL takes the logarithms ready made. That is not what an assignment asks for.
        nll = "nll" in reading.entry.lower() and not self.exercise.for_marks and "prediction" not in self.stated
        if nll and reading.conventions.get("prediction") == "logits":
            fused.append("logarithms")
        return [
            {"reduction": r, "factor": f, "against": a, "value": value}
            for r, f, a in itertools.product(*options, fused)
        ]

    def prediction(self, inputs: Arrays, conventions: Conventions) -> Array:
        return inputs[
            "probabilities" if conventions.get("prediction") == "probabilities" and self.layer != "mse" else "x"
        ]

    def reduce(self, terms: Array, conventions: Conventions) -> Array:
        """From a term for each entry to the loss's value."""
        value = conventions["value"]
        if value == "entries":
            return terms * (0.5 if conventions["factor"] == "half" else 1)
        per_sample: Array = terms.sum(1) * self.factor(terms[:1], conventions)
        return per_sample if value == "samples" else np.asarray(terms.sum() * self.factor(terms, conventions))

    def factor(self, terms: Array, conventions: Conventions) -> float:
        count = {"sum": 1, "mean": len(terms), "mean_all": terms.size, "mean_entries": terms.shape[1]}
        return (0.5 if conventions["factor"] == "half" else 1) / int(count[conventions["reduction"]])

    def answer(self, inputs: Arrays, conventions: Conventions) -> Answer:
        prediction, target = self.prediction(inputs, conventions), inputs["target"]
        form = "logits" if prediction is inputs["x"] else "probabilities"
        terms, gradient = _FORMULAS[self.layer, form](prediction, target)
        if conventions["against"] == "logarithms":
            terms, gradient = -target * prediction, -target
        gradient = (prediction - target if conventions["against"] == "logits" else gradient) * self.factor(
            terms, conventions
        )
        value = self.reduce(terms, conventions)
        scale = 1 + np.abs(prediction).max() / 4
        if self.layer == "mse":
            return {"output": Expected(value, 4 * scale + value), "grad_input": Expected(gradient, 4 * scale)}
        # An epsilon, or a clip, costs most where a probability is least; at a probability of 0 it is all that is left.
        chance = np.exp(-terms.sum(1, keepdims=True))
        lost = np.where(chance > 1e-6, 2 * _LARGEST_EPSILON / chance, _ANY_FINITE) + 0 * terms
        extreme = form == "probabilities" and conventions["against"] == "input" and not prediction.all()
        slack = _ANY_FINITE if extreme else np.minimum(4 * lost, 1) * (np.abs(gradient) + (chance <= 1e-6))
        return {
            "output": Expected(value, scale * len(terms) + np.abs(value), self.reduce(lost, conventions)),
            "grad_input": Expected(gradient, scale + np.abs(gradient), slack),
        }

    def results(self, reading: Reading, cases: Sequence[Case]) -> dict[str, Arrays]:
        results = super().results(reading, cases)
        for case in cases:
            seen = results.get(case.name, {})
            if "output" in seen and seen["output"].size in (1, len(case.inputs["x"])):
                seen["output"] = seen["output"].reshape(() if seen["output"].size == 1 else -1)
        return results

    def fact(
        self, role: str, index: Index, inputs: Arrays, actual: str, expected: str, conventions: Conventions
    ) -> list[Text]:
        prediction, target = self.prediction(inputs, conventions), inputs["target"]
        rows = range(len(prediction))[:2] if not index else index[:1]
        given = {
            name: ", ".join(listed(array[row]) for row in rows)
            for name, array in (("prediction", prediction), ("target", target))
        }
        fact = wrong_entry(role, index, actual, expected, len(prediction), conventions)
        return [fact, say("The prediction is {prediction}, and the target is {target}.", **given)]

    def is_consequence(self, comparison: Comparison, role: str) -> bool:
        """With a wrong value, there is no telling which gradient would match it."""
        return "output" in comparison.problems and not comparison.problems[role].mistake
