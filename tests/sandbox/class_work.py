"""Tasks and submissions that the sandbox's tests share."""

import textwrap

from layerlab.v1.assignment_pb2 import MARK_STATUS_GRADED, SourceFile, Task
from layerlab.v1.check_pb2 import Exercise
from learner_code import RELU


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
