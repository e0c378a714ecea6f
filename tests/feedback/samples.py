"""Reports to draw."""

import numpy as np

from layerlab.harness.wording import error, note, say
from layerlab.v1 import assignment_pb2 as marks
from layerlab.v1 import report_pb2 as pb

HOSTILE = "\x1b[2J\x9b\r\u202e<script>alert(1)</script>\"'&{0.__class__}"


def report(layer, outcome, states, *findings, **fields):
    parts = [pb.Part(name=name, state=f"PART_STATE_{state}") for name, state in states.items()]
    return pb.Report(layer=layer, outcome=f"OUTCOME_{outcome}", parts=parts, findings=findings, **fields)


def linear():
    states = dict.fromkeys(["output", "grad_input", "grad_weight", "grad_bias", "robustness"], "PASSED")
    finding = error(
        say("grad_bias[0] is {actual}, expected 1.0 (batch of 4).", actual=0.25),
        say(
            "Every entry is the right value ÷ the batch size. Each sample adds to the bias gradient: a sum, not a mean."
        ),
        part="grad_bias",
        mistake="grad_averaged",
    )
    read_as = [say("W is (out, in)"), say("samples in rows")]
    return report("linear", "WRONG", states | {"grad_bias": "FAILED"}, finding, read_as=read_as)


def sigmoid(actual=lambda x: 1 / (1 + np.exp(x))):
    x = np.linspace(-5, 5, 81)
    curve = pb.Curve(part="output", x=x, expected=1 / (1 + np.exp(-x)), actual=actual(x))
    return report("sigmoid", "WRONG", {"output": "FAILED", "grad_input": "SKIPPED"}, curves=[curve])


def right():
    states = {"output": "PASSED", "grad_input": "PASSED"}
    return report("relu", "RIGHT", states, note(say("It takes one sample.")), entry="ReLU", file="hw.py")


def hostile():
    frame = pb.Frame(file=HOSTILE, line=1, function=HOSTILE, code=HOSTILE)
    finding = error(pb.Text(template=HOSTILE + "{a}", values={"a": HOSTILE}), mistake=HOSTILE, frames=[frame])
    fields = {"entry": HOSTILE, "file": HOSTILE, "read_as": [pb.Text(template=HOSTILE)]}
    return report(HOSTILE, "WRONG", {HOSTILE: "FAILED"}, finding, **fields)


def mark(message, score, most, **fields):
    return marks.Mark(
        task=message.layer, status="MARK_STATUS_GRADED", score=score, max_score=most, report=message, **fields
    )
