"""Whatever bytes leave a sandbox, they are refused or end as a small, printable mark."""

import functools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerlab import feedback
from layerlab.harness import run
from layerlab.harness.source import Files
from layerlab.harness.wording import error, say
from layerlab.v1 import check_pb2 as pb
from layerlab.v1.report_pb2 import Finding, Frame, Text
from layerlab.v1.tensor_pb2 import Tensor
from layerlab_server import judge
from layerlab_server.course import marks
from layerlab_server.worker import replies
from learner_code import LINEAR, RELU
from sandbox.class_work import task, words

WRONG = {
    "relu": RELU.replace("np.maximum(x, 0)", "x + 1").replace("(self.x > 0)", "3"),
    "linear": LINEAR.format(output="x @ self.W.T + self.b + 1", gradients="g @ self.W + 1, g.T @ self.x + 1, g[0] + 1"),
}

layers = st.sampled_from(sorted(WRONG))
texts = st.text(max_size=8) | st.sampled_from(["{", "{0}", "{a.b}", "{a:>9999999}", "\x1b[2J", "x" * 50_000])
frames = st.lists(st.builds(Frame, file=texts, line=st.integers(-9, 9), function=texts, code=texts), max_size=3)
sentences = st.builds(Text, template=texts | st.just("{a}"), values=st.dictionaries(st.just("a"), texts))
findings = st.builds(
    Finding, severity=st.integers(0, 3), part=texts, mistake=texts, sentences=st.lists(sentences), frames=frames
)
faults = st.builds(pb.Fault, kind=texts | st.just("Unwritten"), message=texts, shapes=texts, frames=frames)
sizes = st.lists(st.integers(0, 4), max_size=4)
tensors = st.builds(
    Tensor, dtype=st.integers(0, 3), shape=st.lists(st.integers(0, 2**31 - 1), max_size=70), data=st.binary(max_size=16)
) | st.builds(lambda shape, value: Tensor(dtype=2, shape=shape, values=[value] * math.prod(shape)), sizes, st.floats())


@functools.cache
def honest(layer):
    exercise = marks.exercise_of(task(layer))
    cases, reply = judge.draw(exercise, 1), pb.Attempt()
    run.attempt(Files({"hw.py": WRONG[layer].encode()}), exercise, cases).write(reply)
    assert reply.readings
    return cases, reply.SerializeToString()


def check(layer, reply):
    try:
        attempt = replies.read(reply)
    except ValueError:
        return
    mark = marks.assess(task(layer), honest(layer)[0], attempt)
    assert mark.score == 0
    assert mark.ByteSize() < 300_000
    assert "\x1b" not in words(mark) + feedback.marks_text([mark])
    assert feedback.page("hw", [mark])


@given(layers, st.binary())
def test_noise(layer, reply):
    check(layer, reply)


@settings(max_examples=300)
@given(layers, st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=3)), min_size=1, max_size=4))
def test_a_damaged_reply(layer, edits):
    reply = bytearray(honest(layer)[1])
    for place, length, replacement in edits:
        start = int(place * len(reply))
        reply[start : start + (length or len(replacement))] = replacement
    check(layer, bytes(reply))


@settings(max_examples=200)
@given(layers, st.data())
def test_a_well_formed_forgery(layer, data):
    reply = pb.Attempt.FromString(honest(layer)[1])
    reading = reply.readings[0]
    reply.remarks.extend(data.draw(st.lists(findings, max_size=1)))
    reading.entry = data.draw(texts)
    reading.conventions.update(data.draw(st.dictionaries(st.sampled_from(["samples", "bias", "x"]), texts)))
    for name in data.draw(st.sets(st.sampled_from(sorted(reading.observations)), max_size=3)):
        seen = reading.observations[name]
        role = data.draw(st.sampled_from(["output", "grad_input", "grad_weight", "grad_bias", "other"]))
        match data.draw(st.sampled_from(["tensor", "fault", "no result", "no case"])):
            case "tensor":
                seen.results[role].CopyFrom(data.draw(tensors))
            case "fault":
                seen.faults[data.draw(st.sampled_from(["forward", "backward", "other"]))].CopyFrom(data.draw(faults))
            case "no result":
                seen.results.pop(role, None)
            case "no case":
                del reading.observations[name]
    check(layer, reply.SerializeToString())


@pytest.mark.parametrize(
    "reading",
    [
        {"observations": {str(n): pb.Observation() for n in range(300)}},
        {"observations": {"small": pb.Observation(faults={str(n): pb.Fault() for n in range(300)})}},
        {"observations": {"small": pb.Observation(results={"output": Tensor(dtype=2, shape=[2**31 - 1] * 400_000)})}},
    ],
    ids=["cases", "faults", "dimensions"],
)
def test_too_many_of_anything_is_refused(reading):
    with pytest.raises(ValueError, match=r"too many|axes"):
        replies.read(pb.Attempt(readings=[reading]).SerializeToString())


def test_texts_are_cut_to_size():
    remark = error(*[say("{what}", what="x" * 5000, unused="y")] * 20, frames=[Frame(code="z" * 5000)] * 20)
    attempt = replies.read(pb.Attempt(remarks=[remark] * 20).SerializeToString())
    assert len(attempt.remarks) == len(attempt.remarks[0].sentences) == len(attempt.remarks[0].frames) == 12
    assert attempt.remarks[0].sentences[0] == say("{what}", what="x" * 999 + "…")


@pytest.mark.parametrize(
    "template", ["{a.__class__}", "{a[0]}", "{a:>999999999}", "{a!r}", "{}", "{b}", "{", "{a}" * 99]
)
def test_a_template_may_hold_only_a_few_plain_gaps(template):
    with pytest.raises(ValueError, match=r"template|format string"):
        replies.read(pb.Attempt(remarks=[error(Text(template=template, values={"a": ""}))]).SerializeToString())
