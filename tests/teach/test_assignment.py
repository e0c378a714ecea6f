from datetime import UTC, datetime

import pytest

import layerlab
from layerlab.assignment import MAX_BYTES, load
from layerlab.v1.gradebook_pb2 import COUNTING_LAST, FEEDBACK_SCORE

LINEAR = '[[exercise]]\nlayer = "linear"\npoints = 6\n'
FULL = """\
id = "hw1"
title = "Layers"
due = 2027-02-12T23:59:00-05:00
late_penalty = "10%"
cutoff = 2027-02-15T23:59:00-05:00
max_attempts = 5
counts = "last"
feedback = "score"
full_feedback = "cutoff"

[[exercise]]
layer = "linear"
entry = "Dense"
points = 6
reduction = "mean"
also = ["xavier"]
weights = { output = 1, grad_input = 2 }

[[exercise]]
layer = "leaky_relu"
slope = 0.2
points = 1.5

[[exercise]]
id = "mlp"
layer = "network"
stack = [4, 5, "relu", 3]
points = 4

[[exercise]]
id = "essay"
manual = true
points = 3
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "hw1.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(tmp_path / "hw1.toml")

    return read


def test_every_key_is_read(read):
    assignment = read(FULL)
    linear, leaky, network, essay = assignment.tasks
    assert (assignment.id, assignment.title, assignment.max_attempts) == ("hw1", "Layers", 5)
    assert assignment.due_time.ToDatetime(UTC) == datetime(2027, 2, 13, 4, 59, tzinfo=UTC)
    assert assignment.full_feedback_time == assignment.cutoff_time
    assert (assignment.late_penalty, assignment.counting, assignment.feedback) == (0.1, COUNTING_LAST, FEEDBACK_SCORE)
    assert (linear.id, linear.exercise.entry, linear.exercise.also) == ("linear", "Dense", ["xavier"])
    assert (linear.exercise.conventions, linear.weights) == ({"reduction": "mean"}, {"output": 1, "grad_input": 2})
    assert (leaky.points, leaky.exercise.slope) == (1.5, 0.2)
    assert (network.id, network.exercise.stack) == ("mlp", ["4", "5", "relu", "3"])
    assert essay.manual and not essay.HasField("exercise")


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('id = "hw1"', '\ufeffID = " hw1"'),
        ("\n", "\r\n"),
        ("[[exercise]]", "[[Exercise]]"),
        ('[[exercise]]\nid = "mlp"', '[[exercise]]\n  Id = "mlp"'),
        ("late_penalty", "Late-Penalty"),
        ('"10%"', "0.1"),
        ('"10%"', '"10 % per day"'),
        ("points = 6", 'points = "6"'),
        ('"last"', '"Last"'),
        ('"leaky_relu"', '"LeakyReLU"'),
        ('[4, 5, "relu", 3]', '"4, 5, ReLU, 3"'),
        ('["xavier"]', '"Xavier"'),
        ('reduction = "mean"', 'conventions = { reduction = "mean" }'),
        ("2027-02-12T23:59:00-05:00", '"2027-02-12 23:59 America/New_York"'),
        ("2027-02-12T23:59:00-05:00", '"2027/2/12 11:59 PM UTC-5"'),
        ("2027-02-12T23:59:00-05:00", '"2027-02-13 12:59 +0800"'),
        ("2027-02-12T23:59:00-05:00", '2027-02-12T23:59:00\ntimezone = "america/new york"'),
    ],
)
def test_other_ways_of_typing_it_mean_the_same(read, clean, typed):
    assert read(FULL.replace(clean, typed)) == read(FULL)


@pytest.mark.parametrize(
    ("clean", "typed", "words"),
    [
        ("points = 6", "ponits = 6", ["exercise 1", "'ponits'", "nearest is 'points'"]),
        ("due =", "deadline =", ["'deadline'", "nearest is 'due'"]),
        ("[[exercise]]", "[[exercises]]", ["nearest is 'exercise'"]),
        ("[[exercise]]", "[exercise]", ["double brackets"]),
        ('[[exercise]]\nid = "mlp"', '[[Exercise]]\nid = "mlp"', ["`exercise` is given twice"]),
        ('"linear"', '"linaer"', ["`layer`", "nearest is 'linear'"]),
        ('"xavier"', '"xaver"', ["`also`", "nearest is 'xavier'"]),
        ('"relu"', '"rleu"', ["`stack`", "nearest is 'relu'"]),
        ('"mean"', '"maen"', ["`reduction`", "nearest is 'mean'"]),
        ('"last"', '"latest"', ["`counts`", "nearest is 'last'"]),
        ("points = 6", "points = -6", ["`points`", "negative"]),
        ("points = 6", "points = nan", ["`points`", "number"]),
        ("points = 6", "points = true", ["`points`", "number"]),
        ("points = 6", "", ["`points` is missing"]),
        ("points = 1.5", "points = 1,5", ["line 22", "2.5"]),
        ('"10%"', "10", ["`late_penalty`", '"10%"']),
        ('"10%"', "1", ["`late_penalty`", '"10%"']),
        ('"10%"', "10%", ['late_penalty = "10%"']),
        ('"hw1"', "“hw1”", ["line 1", "word processor"]),
        ("max_attempts = 5", "max_attempts = 0", ["`max_attempts`", "leave it out"]),
        ("2027-02-12T23:59:00-05:00", "2027-02-12T23:59:00", ["`due`", "no time zone"]),
        ("2027-02-12T23:59:00-05:00", "2027-02-12", ["`due`", "time of day"]),
        ("2027-02-12T23:59:00-05:00", '"02/12/2027 23:59 UTC"', ["`due`", "year, month, day"]),
        ("2027-02-12T23:59:00-05:00", '"2027-02-12 23:59 CST"', ["'CST' is not a time zone"]),
        ("2027-02-12T23:59:00-05:00", '"2027-02-30 23:59 UTC"', ["does not exist"]),
        ("2027-02-12T23:59:00-05:00", '"2026-11-01 01:30 America/New_York"', ["clocks change"]),
        ("2027-02-15", "2027-02-11", ["`cutoff` comes before `due`"]),
        ("points = 3", "points = 3\nmax_attempts = 2", ["exercise 4", "above the first [[exercise]]"]),
        ("points = 3", 'points = 3\nlayer = "relu"', ["manual", "`layer`"]),
        ('id = "mlp"', 'id = "linear"', ["exercise 3", "already an exercise 'linear'"]),
        ('"Layers"', "[" * 5000, ["nested too deeply"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_refused_with_the_key_and_the_fix(read, clean, typed, words):
    with pytest.raises(layerlab.Error) as refusal:
        read(FULL.replace(clean, typed))
    assert refusal.value.reason == "BAD_ASSIGNMENT"
    for word in ["hw1.toml", *words]:
        assert word in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'id = "hw1"', "no exercises"), (FULL.encode("utf-16"), "UTF-8"), (b"#" * (MAX_BYTES + 1), "limit")],
    ids=["empty", "utf-16", "huge"],
)
def test_a_file_that_is_no_assignment_is_refused(read, content, cause):
    with pytest.raises(layerlab.Error, match=cause):
        read(content)


def test_an_adapter_is_a_file_beside_the_assignment_or_its_source(read, tmp_path):
    source = "def adapter(code):\n    return code\n"
    (tmp_path / "adapter.py").write_text(source)
    for value in ('"adapter.py"', f'"""\n{source}"""'):
        assert read(f'id = "hw1"\n{LINEAR}adapter = {value}').tasks[0].exercise.adapter == source
    with pytest.raises(layerlab.Error, match=r"`adapter`: cannot read .*absent\.py"):
        read(f'id = "hw1"\n{LINEAR}adapter = "absent.py"')
