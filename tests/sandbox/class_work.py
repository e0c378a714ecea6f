"""Tasks and submissions that the sandbox's tests share."""

import textwrap

from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, SourceFile, Task
from layerlab.v1.check_pb2 import Exercise

RELU = """
import numpy as np

class ReLU:
    def forward(self, x):
        self.x = x
        return np.maximum(x, 0)

    def backward(self, grad_output):
        return grad_output * (self.x > 0)
"""

SIGMOID = """
import numpy as np

class Sigmoid:
    def forward(self, x):
        self.y = 1 / (1 + np.exp(-x))
        return self.y

    def backward(self, grad_output):
        return grad_output * self.y * (1 - self.y)
"""

LINEAR = """
import numpy as np

class Linear:
    def __init__(self, n_in, n_out):
        self.W, self.b = np.random.randn(n_out, n_in), np.zeros(n_out)

    def forward(self, x):
        self.x = x
        return {output}

    def backward(self, g):
        return {gradients}
"""

NETWORK = """
class Network:
    def __init__(self, sizes):
        self.layers = [Linear(sizes[0], sizes[1]), ReLU(), Linear(sizes[1], sizes[2])]

    def forward(self, x):
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, grad_output):
        for layer in reversed(self.layers):
            grad_output = layer.backward(grad_output)
        return grad_output
"""


def task(layer, points=10, weights=None, **exercise):
    return Task(id=layer, points=points, weights=weights, exercise=Exercise(layer=layer, **exercise))


def grade(grader, source, *layers, seed=7):
    return grader.grade([task(layer) for layer in layers], [SourceFile(path="hw.py", content=source.encode())], seed)


def relu_that_first(statements, then=RELU):
    """A ReLU whose forward pass begins with `statements`."""
    body = textwrap.indent(textwrap.dedent(statements).strip(), " " * 8)
    return then.replace("def forward(self, x):\n", f"def forward(self, x):\n{body}\n", 1)


def score(mark):
    assert mark.status == MARK_STATUS_GRADED, mark
    return mark.score


def words(mark):
    sentences = (sentence for finding in mark.report.findings for sentence in finding.sentences)
    return " ".join(sentence.template.format_map(sentence.values) for sentence in sentences)
