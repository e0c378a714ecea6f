"""A network: its cases, its answers from an upstream gradient or from targets, and where a learner's pass leaves them."""

import itertools

import numpy as np

from layerlab.harness.conventions import slope_of
from layerlab.harness.records import Arrays, Case, Reading
from layerlab.harness.segments import segments
from layerlab.harness.wording import error, say
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import Finding, Text
from layerlab_server.core import linear, stack
from layerlab_server.core.activations import activation, sigmoid, softmax
from layerlab_server.judge.comparison import Comparison, part_of
from layerlab_server.judge.kinds.kind import Answer, Conventions, Expected, Index, signed, uniform
from layerlab_server.judge.kinds.linear import Linear
from layerlab_server.judge.mistakes import network as mistakes
from layerlab_server.judge.mistakes.catalogue import Catalogue
from layerlab_server.judge.mistakes.linear import of_any_gradient
from layerlab_server.judge.numbers import wrong_entry


class Network(Linear):
    extras = ()
    statable = (*(key for key in Linear.statable if key != "returns"), "loss", "target", "factor", "upstream")
    mistakes = mistakes.mistake

    def __init__(self, exercise: Exercise) -> None:
        super().__init__(exercise)
        self.segments = segments(exercise.stack)
        self.slope = slope_of(exercise)

    def draw(self, rng: np.random.Generator) -> list[Case]:
        sizes = [self.segments[0][0], *(outputs for _, outputs, _ in self.segments)]
        batches = (batch for batch in itertools.count(3) if batch not in sizes and batch - 1 not in sizes)

        def data(batch: int, prefix: str = "") -> Arrays:
            labels = rng.permutation(np.arange(batch) % max(sizes[-1], 2))
            target = np.eye(sizes[-1])[labels] if sizes[-1] > 1 else labels[:, None] * 1.0
            drawn = {"x": signed(rng, 0.25, 2, batch, sizes[0]), "grad_output": signed(rng, 0.25, 2, batch, sizes[-1])}
            return {
                prefix + name: array for name, array in (drawn | {"target": target, "labels": labels * 1.0}).items()
            }

        few = next(batches)
        small, batch = data(few), data(next(batch for batch in batches if batch >= 2 * few + 2))
        parameters = self._parameters(rng, batch["x"])
        again = small | data(few, "earlier_")
        return [
            Case(name, inputs | parameters) for name, inputs in (("small", small), ("batch", batch), ("again", again))
        ]

    def _parameters(self, rng: np.random.Generator, x: Array) -> Arrays:
        """Each unit is above zero for some of these samples and below for others, so no activation can hide."""
        parameters: Arrays = {}
        for number, (n, m, name) in enumerate(self.segments, 1):
            weight = signed(rng, 0.25 / n**0.5, 2 / n**0.5, m, n)
            sums = linear.forward(x, weight, None)
            bias = -(sums.min(0) + uniform(rng, 0.25, 0.75, m) * np.ptp(sums, axis=0)).astype(np.float32).astype(float)
            parameters |= {f"weight{number}": weight, f"bias{number}": bias}
            x = activation(name, self.slope).forward(sums + bias) if name else sums + bias
        return parameters

    def variants(self, reading: Reading) -> list[dict[str, str]]:
        if "target" not in reading.conventions:
            return [usual | start for start in self._upstreams(reading) for usual in Linear.variants(self, reading)]
        last, outputs = self.segments[-1][2], self.segments[-1][1]
        losses = ["cross_entropy"] if last in ("", "softmax") and outputs > 1 else []
        losses += ["binary_cross_entropy"] if last in ("", "sigmoid") else []
        every = itertools.product([*losses, "mse"], ("mean", "sum", "mean_all"), ("one", "half"))
        variants = [{"loss": loss, "reduction": r, "factor": f} for loss, r, f in every if loss == "mse" or f == "one"]
        if reading.conventions.get("samples") == "one":
            variants += [{"loss": "mse", "reduction": "mean_entries", "factor": "one"}]
        return [
            v for v in variants if all(self.stated.get(key, value) == value for key, value in v.items())
        ] or variants[:1]

    def _upstreams(self, reading: Reading) -> list[dict[str, str]]:
        """Some backward passes are handed delta, the gradient that has already been through the last activation."""
        if "upstream" in self.stated:
            return [{"upstream": self.stated["upstream"]}]
        last, argument = self.segments[-1][2], reading.conventions.get("argument")
        # A loss often takes over the derivative of a softmax, and of the sigmoid that ends a deeper network.
        left_to_loss = last == "softmax" or (last == "sigmoid" and len(self.segments) > 1 and argument != "of_output")
        return [{}, {"upstream": "delta"}] if left_to_loss or (last and argument == "delta") else [{}]

    def doubt(self, comparison: Comparison) -> Finding | None:
        guessed = comparison.conventions.get("upstream") == "delta" and "upstream" not in self.stated
        if not guessed or not comparison.has_output:
            return None
        judged = {part_of(role) for role in comparison.roles if role != "output" and role not in comparison.absent}
        if judged == set(map(part_of, comparison.problems)):  # wrong whichever is meant
            return None
        fact = say(
            "backward leaves out the derivative of the last {activation}. That is right if it is handed a gradient that has already been through it, and a mistake if not, so this is no verdict on it.",
            activation=self.segments[-1][2],
        )
        if self.exercise.for_marks:
            advice = say(
                "Unless the assignment says otherwise, have backward start from the gradient of the output. Your instructor can state in the assignment which is meant."
            )
        else:
            advice = say(
                'Check it with stack="{stack}", and with upstream="delta" if that is meant or upstream="output" if not.',
                stack=",".join(self.exercise.stack),
            )
        return error(fact, advice, part="grad_weight")

    def waived(self, reading: Reading) -> set[str]:
        """Nothing lies below a whole network, so many never compute its input gradient."""
        given = any("grad_input" in seen.results for seen in reading.observations.values())
        whole = "target" in reading.conventions or (len(self.segments) > 1 and not given)
        return super().waived(reading) | ({"grad_input"} if whole else set())

    def layers(self, inputs: Arrays, conventions: Conventions) -> list[stack.Layer]:
        layers: list[stack.Layer] = []
        for number, (_, _, name) in enumerate(self.segments, 1):
            bias = None if conventions.get("bias") == "none" else inputs[f"bias{number}"]
            layers.append(linear.Linear(inputs[f"weight{number}"], bias))
            if name:
                layers.append(activation(name, self.slope))
        return layers

    def start(self, inputs: Arrays, conventions: Conventions, output: Array) -> tuple[Array, bool]:
        """The gradient that backward starts from, and whether it has already passed the last activation."""
        loss, last = conventions.get("loss"), self.segments[-1][2]
        if "target" not in conventions or loss is None:
            return inputs["grad_output"], bool(last) and conventions.get("upstream") == "delta"
        count = {"mean": len(output), "mean_all": output.size, "mean_entries": output.shape[1]}.get(
            conventions["reduction"], 1
        )
        if loss == "mse":
            return (output - inputs["target"]) * (1 if conventions["factor"] == "half" else 2) / count, False
        probabilities = output if last else softmax(output) if loss == "cross_entropy" else sigmoid(output)
        return (probabilities - inputs["target"]) / count, bool(last)

    def named(self, gradients: stack.Gradients, conventions: Conventions) -> Arrays:
        """In the order of the backward pass."""
        names = ("grad_weight",) if conventions.get("bias") == "none" else ("grad_weight", "grad_bias")
        averaged = conventions.get("reduction") == "mean" and "target" not in conventions
        roles = [f"{name}{number + 1}" for number in range(len(self.segments)) for name in names]
        found = {
            role: array / (len(gradients.input) if averaged else 1)
            for role, array in zip(roles, gradients.params, strict=True)
        }
        return {role: found[role] for role in sorted(found, key=lambda role: -int(role[-1]))} | {
            "grad_input": gradients.input
        }

    def answer(self, inputs: Arrays, conventions: Conventions) -> Answer:
        layers = self.layers(inputs, conventions)
        output = stack.forward(layers, inputs["x"])
        upstream, fused = self.start(inputs, conventions, output)
        values = {"output": output} | self.named(
            stack.backward(layers[: len(layers) - fused], inputs["x"], upstream), conventions
        )
        return {role: Expected(value, len(layers) * (1 + np.abs(value).max())) for role, value in values.items()}

    def fact(
        self, role: str, index: Index, inputs: Arrays, actual: str, expected: str, conventions: Conventions
    ) -> list[Text]:
        return [wrong_entry(role, index, actual, expected, len(inputs["x"]), conventions)]

    def suspects(self, comparison: Comparison, role: str) -> Catalogue:
        """Each mistake of the wiring costs many whole passes, and shows in the first wrong result."""
        return self.mistakes if role == next(iter(comparison.problems), role) else of_any_gradient

    def is_consequence(self, comparison: Comparison, role: str) -> bool:
        """Whatever lies below the first wrong gradient inherits its error, unless a mistake of its own fits."""
        first = next(iter(comparison.problems))
        return role != first and (first == "output" or not comparison.problems[role].mistake)

    def locate(self, comparison: Comparison, role: str) -> list[Text]:
        count = len(self.segments)
        if role == "output":
            return self._locate_forward(comparison)
        number = int(role[-1]) if role[-1].isdigit() else 0
        if role != next(iter(comparison.problems)) or count == 1 or comparison.problems[role].crashed:
            return []
        if number == count:
            return [
                say(
                    "The backward pass is already wrong at its start, in Linear {number} of {count}.",
                    number=number,
                    count=count,
                )
            ]
        return [
            say(
                "The gradient is right down to Linear {number} of {count}, and wrong below it.",
                number=number + 1,
                count=count,
            )
        ]

    def _locate_forward(self, comparison: Comparison) -> list[Text]:
        """From what the learner's pass kept: the last layer whose right output is among it."""
        inputs = comparison.cases["batch"].inputs
        kept = [array for role, array in comparison.results["batch"].items() if role.startswith("kept")]
        outputs = stack.trace(self.layers(inputs, comparison.conventions), inputs["x"])
        places = [
            (n, name) for n, (_, _, after) in enumerate(self.segments, 1) for name in (("", after) if after else ("",))
        ]
        for (number, name), right in reversed(list(zip(places, outputs, strict=True))):
            if any(array.shape == right.shape and np.allclose(array, right, atol=1e-4) for array in kept):
                where = {"number": number, "count": len(self.segments)}
                if name:
                    return [
                        say(
                            "The forward pass is right as far as the {activation} after Linear {number} of {count}; the mistake comes after that.",
                            activation=name,
                            **where,
                        )
                    ]
                return [
                    say(
                        "The forward pass is right as far as Linear {number} of {count}; the mistake comes after that.",
                        **where,
                    )
                ]
        return []
