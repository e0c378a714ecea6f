"""The starter notebook: for each exercise, what to write and an empty definition to write it in."""

import json
from collections.abc import Sequence
from itertools import pairwise

from layerlab.feedback.phrases import title
from layerlab.harness.conventions import LOSSES, slope_of
from layerlab.starter.draft import Draft
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import Report

# Each layer's class, and what it computes.
_LAYERS = {
    "linear": ("Linear", "$y = x W^T + b$"),
    "step": ("Step", "1 where $x > 0$, and 0 elsewhere"),
    "sigmoid": ("Sigmoid", "$1 / (1 + e^{-x})$"),
    "tanh": ("Tanh", r"$\tanh x$"),
    "relu": ("ReLU", r"$\max(0, x)$"),
    "leaky_relu": ("LeakyReLU", "$x$ where $x > 0$, and SLOPE $x$ elsewhere"),
    "gelu": ("GELU", r"$x\,\Phi(x)$, where $\Phi$ is the standard normal distribution function"),
    "gelu_tanh": ("GELUTanh", r"$\frac{x}{2}\left(1 + \tanh\left(\sqrt{2/\pi}\,(x + 0.044715 x^3)\right)\right)$"),
    "silu": ("SiLU", "$x / (1 + e^{-x})$"),
    "softmax": ("Softmax", r"$e^{x_i} / \sum_j e^{x_j}$, within each sample"),
    "mse": ("MSE", "the mean squared error"),
    "cross_entropy": ("CrossEntropy", "the cross-entropy between the predicted classes and the true ones"),
    "binary_cross_entropy": ("BinaryCrossEntropy", "the binary cross-entropy"),
    "network": ("Network", "the stack STACK, with a Linear layer between each size and the next"),
}

_LINEAR = '''\
    def __init__(self, in_features, out_features):
        self.weight = np.random.randn(out_features, in_features) * np.sqrt(2 / (in_features + out_features))
        self.bias = np.zeros(out_features)

    def forward(self, x):
        """x is (batch, in_features). Return (batch, out_features)."""
        raise NotImplementedError

    def backward(self, grad_output):
        """Return grad_input, grad_weight and grad_bias. The last two are summed over the batch."""
        raise NotImplementedError'''

_ACTIVATION = '''\
    def forward(self, x):
        """x is (batch, features). Return the same shape, and keep what backward needs."""
        raise NotImplementedError

    def backward(self, grad_output):
        """Return the gradient with respect to x."""
        raise NotImplementedError'''

_LOSS = '''\
    def forward(self, prediction, target):
        """Samples are in rows. Return one number, and keep what backward needs."""
        raise NotImplementedError

    def backward(self):
        """Return the gradient with respect to the prediction."""
        raise NotImplementedError'''

_NETWORK = '''\
    def __init__(self):
{parameters}

    def forward(self, x):
        """x is (batch, features). Return the last layer's output."""
        raise NotImplementedError

    def backward(self, grad_output):
        """Set self.grad_weight1, self.grad_bias1 and so on. Return the gradient with respect to x."""
        raise NotImplementedError'''


def starter_notebook(assignment_id: str, drafts: Sequence[Draft]) -> str:
    introduction = (
        f"# {assignment_id}\n\nReplace each `raise NotImplementedError` with your own code. "
        "You may use NumPy, SciPy and Python's own library."
    )
    cells = [("markdown", introduction), ("code", "import numpy as np")]
    defined: dict[str, str] = {}
    for draft in drafts:
        code = draft.skeleton or _template(draft.exercise)
        cells.append(("markdown", _question(draft)))
        if new := [source for name, source in code.items() if name not in defined]:
            cells.append(("code", "\n\n\n".join(new)))
        defined |= code
    cells += [
        ("markdown", f"## Your practice score\n\nRun this as often as you like. It needs `{assignment_id}.toml` here."),
        (
            "code",
            f'import layerlab\n\nlab = layerlab.connect()\nlab.practice("{assignment_id}.toml", {", ".join(defined)})',
        ),
        ("markdown", "## Hand it in\n\nSave the notebook. If you were given an invitation link, paste it in below."),
        ("code", f'# layerlab.connect("YOUR LINK").submit("{assignment_id}", "{assignment_id}.ipynb")'),
    ]
    notebook = {
        "cells": [_cell(number, kind, source) for number, (kind, source) in enumerate(cells, 1)],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _question(draft: Draft) -> str:
    exercise = draft.exercise
    formula = _LAYERS[exercise.layer][1].replace("SLOPE", f"{slope_of(exercise):g}")
    formula = formula.replace("STACK", " → ".join(exercise.stack))
    required = ", ".join(f"`{key} = {value}`" for key, value in sorted(exercise.conventions.items()))
    return (
        f"## {title(Report(layer=exercise.layer))} ({draft.task.points:g} points)\n\n"
        f"Compute {formula}, and the gradients." + (f" Required conventions: {required}." if required else "")
    )


def _template(exercise: Exercise) -> dict[str, str]:
    if exercise.layer == "network":
        sizes = [item for item in exercise.stack if item.isdecimal()]
        parameters = [
            f"        self.weight{n} = np.random.randn({outputs}, {inputs}) * 0.1\n"
            f"        self.bias{n} = np.zeros({outputs})"
            for n, (inputs, outputs) in enumerate(pairwise(sizes), 1)
        ]
        body = _NETWORK.format(parameters="\n".join(parameters))
    else:
        body = _LINEAR if exercise.layer == "linear" else _LOSS if exercise.layer in LOSSES else _ACTIVATION
    name = exercise.entry or _LAYERS[exercise.layer][0]
    return {name: f"class {name}:\n{body}"}


def _cell(number: int, kind: str, source: str) -> dict[str, object]:
    unrun: dict[str, object] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "id": f"cell-{number}", "metadata": {}, "source": source.splitlines(True), **unrun}
