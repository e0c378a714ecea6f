"""Runs the harness in the fork server, so that no fork pays for a first import, an empty cache or cold bytecode.

Every submission can read what this leaves in memory, so these layers have an answer's shape and none of its sums.
"""

import gc
import json
from collections.abc import Sequence

from layerlab.harness.records import Case
from layerlab_server.worker.sandbox import guest

LAYERS = ("linear", "relu", "sigmoid")

_ROUNDS = 4
_CELLS = (
    "%matplotlib inline\nimport math\nimport numpy as np\nfrom scipy.special import erf\nSCALE = np.sqrt(5)",
    """
class Linear:
    def __init__(self, in_features, out_features):
        self.W = np.random.randn(out_features, in_features) * SCALE
        self.b = np.zeros(out_features)

    def forward(self, x):
        self.x = x
        return np.ones_like(x) @ np.ones_like(self.W).T

    def backward(self, grad_output):
        self.dW, self.db = np.ones_like(self.W), np.ones_like(self.b)
        return np.ones(self.x.shape) * grad_output.sum()
""",
    """
class ReLU:
    def forward(self, x):
        self.x = np.asarray(x, dtype=float)
        return np.where(x > 7, np.maximum(x, 9), np.exp(x))

    def backward(self, grad_output):
        return grad_output / (erf(self.x) + math.pi)
""",
    "def sigmoid(x):\n    return np.cos(x)\n\ndef sigmoid_derivative(x):\n    return np.cos(x) ** 2",
    "for step in range(3):\n    print(f'{step}', sigmoid(np.ones(2)))",
)


def run(exercises: Sequence[tuple[bytes, list[Case]]]) -> None:
    """`exercises` has one for each of LAYERS, with cases that belong to no submission."""
    cells = [{"cell_type": "code", "metadata": {}, "source": cell.splitlines(keepends=True)} for cell in _CELLS]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}).encode()
    for _ in range(_ROUNDS):
        guest.read({"rehearsal.ipynb": notebook})
        for exercise, cases in exercises:
            guest.attempt(exercise, cases, 0)
    guest.read({})
    gc.collect()
