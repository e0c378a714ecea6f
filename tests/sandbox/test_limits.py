"""Limits apply to each exercise, and one exercise's damage costs no other."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from layerlab.v1.assignment_pb2 import MARK_STATUS_MISSING, MARK_STATUS_NEEDS_REVIEW, SourceFile
from learner_code import RELU, SIGMOID
from sandbox.class_work import grade, relu_that_first, score, task, words

ORDERS = pytest.mark.parametrize("layers", [("relu", "sigmoid"), ("sigmoid", "relu")], ids="-".join)


def relu_beside_a_right_sigmoid(grader, statements, layers=("relu", "sigmoid")):
    marks = dict(zip(layers, grade(grader, relu_that_first(statements) + SIGMOID, *layers), strict=True))
    assert score(marks["sigmoid"]) == 10, words(marks["sigmoid"])
    return marks["relu"]


@ORDERS
@pytest.mark.parametrize(
    ("statements", "said"),
    [
        ("while True: pass", "0.3 seconds of processor time"),
        ("10 ** 10 ** 8", "processor time"),
        ("while True: print('x' * 10_000)", "processor time"),
        ("import os\nwhile True: os.write(1, bytes(10_000))", "processor time"),
        ("import os; os._exit(0)", "ended the program"),
        ("import ctypes; ctypes.string_at(1)", "crashed Python"),
        ("import os; os.abort()", "crashed Python"),
    ],
)
def test_going_past_a_limit_costs_only_that_exercise(impatient, layers, statements, said):
    relu = relu_beside_a_right_sigmoid(impatient, statements, layers)
    assert score(relu) == 0
    assert said in words(relu)


@ORDERS
@pytest.mark.parametrize(
    "statements", ["np.ones(1 << 30)", "np.hoard = []\nwhile True: np.hoard.append(bytes(1 << 20))"]
)
def test_going_past_the_memory_limit_costs_only_that_exercise(frugal, layers, statements):
    relu = relu_beside_a_right_sigmoid(frugal, statements, layers)
    assert score(relu) == 0
    assert "128 MB" in words(relu)


@pytest.mark.parametrize(
    "damage",
    [
        "np.exp = np.cos",
        "np.exp = None",
        "import time; np.exp = lambda x: time.sleep(99)",
        "import os; np.exp = lambda x: os._exit(0)",
        "np.seterr(all='raise')",
        "import warnings; warnings.simplefilter('error')",
    ],
)
def test_damage_left_behind_costs_no_other_exercise(impatient, damage):
    relu_beside_a_right_sigmoid(impatient, damage)


def test_nothing_is_left_for_the_next_submission(impatient):
    grade(impatient, relu_that_first("np.left_behind = 1"), "relu")
    assert score(*grade(impatient, relu_that_first("assert not hasattr(np, 'left_behind')"), "relu")) == 10


@ORDERS
def test_code_that_only_waits_needs_review(impatient, layers):
    relu = relu_beside_a_right_sigmoid(impatient, "import time; time.sleep(99)", layers)
    assert relu.status == MARK_STATUS_NEEDS_REVIEW
    assert not relu.HasField("score")
    assert "on both tries" in words(relu)


def test_slow_code_has_the_whole_limit_wherever_it_comes(grader):
    slow = """
        import time
        if not hasattr(np, "spent"):
            np.spent = time.process_time() + 0.4
            while time.process_time() < np.spent: pass
    """
    assert score(relu_beside_a_right_sigmoid(grader, slow, ("sigmoid", "relu"))) == 10


def test_files_that_cannot_be_parsed_within_the_limits_need_review(impatient):
    files = [SourceFile(path=f"{n}.py", content=b"def f(x): return [x, x + 1]\n" * 5000) for n in range(60)]
    marks = impatient.grade([task("relu"), task("gelu")], files, 1)
    assert [mark.status for mark in marks] == [MARK_STATUS_NEEDS_REVIEW] * 2


def test_no_files_means_missing(grader):
    assert grader.grade([task("relu")], [], 1)[0].status == MARK_STATUS_MISSING


@pytest.mark.parametrize(
    "source",
    [
        "import torch\nclass ReLU(torch.nn.Module):\n    def forward(self, x): return x.clamp(min=0)",
        "import pandas\ndef relu(x): return pandas.DataFrame(x).clip(0).values",
        relu_that_first("import sklearn"),
        RELU.replace("return grad_output", "import sklearn\n        return grad_output"),
    ],
)
def test_a_layer_that_needs_another_package_needs_review(grader, source):
    [mark] = grade(grader, source, "relu")
    assert mark.status == MARK_STATUS_NEEDS_REVIEW
    assert any(package in words(mark) for package in ("torch", "pandas", "sklearn"))


def test_an_adapter_runs_in_the_sandbox(grader, tmp_path):
    adapter = f"""
def adapter(code, x, grad_output):
    try:
        open({str(tmp_path / "written")!r}, "w")
    except OSError:
        return code.both(grad_output, x)[::-1]
"""
    files = [SourceFile(path="hw.py", content=b"def both(g, x): return g * (x > 0), x * (x > 0)")]
    assert score(*grader.grade([task("relu", adapter=adapter)], files, 1)) == 10
    assert not list(tmp_path.iterdir())
    assert not grader.grade([task("relu", adapter=adapter)], [], 1)[0].HasField("score")


def test_an_unused_import_of_another_package_costs_nothing(grader):
    assert score(*grade(grader, "import torch, matplotlib.pyplot as plt\n" + RELU, "relu")) == 10


def test_the_same_seed_gives_the_same_marks_even_for_random_code(grader):
    noisy = relu_that_first("import random; x = x + np.random.rand() + random.random() + hash('a') % 7")
    with ThreadPoolExecutor(4) as pool:
        *same, other = pool.map(lambda seed: grade(grader, noisy, "relu", seed=seed), [5, 5, 5, 5, 6])
    assert all(marks == same[0] for marks in same)
    assert other != same[0]


def test_many_threads_each_get_their_own_marks(grader):
    def one(number):
        files = [SourceFile(path=f"{number}.py", content=RELU.encode())]
        return grader.grade([task("relu")], files, number)[0].report.file

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(one, range(40))) == [f"{number}.py" for number in range(40)]
