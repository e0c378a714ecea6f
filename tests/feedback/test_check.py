"""`lab.check` and `layerlab check`, against a real server."""

import json
import os
import subprocess
import sys
import types

import numpy as np
import pytest

import layerlab
from source.loading import notebook

LINEAR = """
import numpy as np
class Linear:
    def __init__(self, n, m):
        self.W, self.b = np.zeros((m, n)), np.zeros(m)
    def forward(self, x):
        self.x = x
        return x @ self.W.T + self.b
    def backward(self, g):
        return g @ self.W, g.T @ self.x, g.sum(0)
"""
LEAKY = """
import numpy as np
def leaky_relu(x): return np.where(x > 0, x, 0.2 * x)
def leaky_relu_grad(x): return np.where(x > 0, 1, 0.2)
"""
AVERAGED = LINEAR.replace("g.sum(0)", "g.mean(0)")


def module(text):
    made = types.ModuleType("homework")
    exec(text, vars(made))
    return made


def saved(folder, text, name="hw.py"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def layers(report):
    return [message.layer for message in report.messages]


def test_every_form_of_code_gets_the_same_verdict(lab, tmp_path):
    live, path = module(AVERAGED), saved(tmp_path, AVERAGED)
    for code in (live.Linear, live.Linear(3, 2), live, path, str(path), [path], tmp_path):
        [finding] = lab.check(code).findings
        assert (finding.severity, finding.part, finding.mistake) == ("error", "grad_bias", "grad_averaged")


def test_functions_come_one_by_one_or_in_a_tuple(lab):
    live = module(LEAKY)
    assert lab.check(live.leaky_relu, live.leaky_relu_grad, slope=0.2).passed
    assert lab.check((live.leaky_relu, live.leaky_relu_grad), layer=layerlab.LeakyReLU(0.2)).passed
    assert not lab.check(live).passed


def test_each_option_goes_to_the_layers_that_it_suits(lab, tmp_path):
    paths = saved(tmp_path, LINEAR), saved(tmp_path, LEAKY, "more.py")
    report = lab.check(*paths, slope=0.2, weight="out_in", also="vector")
    assert layers(report) == ["linear", "leaky_relu"]
    assert [record["parts"]["grad_input"] for record in json.loads(report.json())["reports"]] == ["passed"] * 2
    with pytest.raises(layerlab.InvalidInput, match="out_in"):
        lab.check(*paths, weight="sideways")


def test_a_layer_is_found_by_its_behaviour_when_its_name_says_nothing(lab):
    report = lab.check(module(LINEAR.replace("Linear", "Thing")).Thing)
    assert layers(report) == ["linear"]
    assert report.passed


@pytest.mark.parametrize(("text", "said"), [("x = 1", "no class or function"), ("def f(a, b, c): ...", "names here")])
def test_with_no_layer_in_it_there_is_no_verdict(lab, tmp_path, text, said):
    report = lab.check(saved(tmp_path, text))
    assert report.outcome == "unchecked"
    assert said in report.text()


def test_an_adapter(lab, tmp_path):
    def adapter(x, grad_output):
        return np.tanh(x), grad_output / np.cosh(x) ** 2

    assert lab.check(adapter=adapter, layer="tanh").passed
    text = "def adapter(code, x, grad_output):\n    return code.leaky_relu(x), grad_output * code.leaky_relu_grad(x)"
    options = {"adapter": saved(tmp_path, text, "adapter.py"), "layer": "leaky_relu", "slope": 0.2}
    assert lab.check(saved(tmp_path, LEAKY), **options).passed


def test_a_stack_is_sizes_and_names_or_layers(lab):
    def adapter(x, weight1, bias1):
        z = x @ weight1.T + bias1
        return np.where(z > 0, z, 0.2 * z)

    options = {"adapter": adapter, "gradients": "none"}
    assert lab.check(stack=[4, 5, "leaky_relu"], slope=0.2, **options).passed
    assert lab.check(stack=[layerlab.Linear(4, 5), layerlab.LeakyReLU(0.2)], **options).passed
    assert not lab.check(stack="4,5,relu", **options).passed


def test_layers_and_stacks_may_be_spelt_as_people_type_them(lab):
    def adapter(x, weight1, bias1):
        return np.maximum(x @ weight1.T + bias1, 0)

    for stack in ('[4, 5, "relu"]', [4, 5, "ReLU"], "4，5，relu"):
        assert lab.check(stack=stack, adapter=adapter, gradients="none").passed
    assert layers(lab.check(module(LINEAR + LEAKY), layer="Dense, LeakyReLU")) == ["linear", "leaky_relu"]


def test_globals_are_taken_as_their_module(lab):
    assert layers(lab.check(vars(module(LINEAR + LEAKY)))) == ["linear", "leaky_relu"]


def test_a_network_without_a_stack_is_said_to_be_unchecked(lab):
    live = module(LINEAR + "class MLP:\n    def forward(self, x, y, z): ...")
    for code, outcome in ((live, "right"), (live.MLP, "unchecked")):
        report = lab.check(code)
        assert report.outcome == outcome
        assert "MLP was not checked" in report.text()


def test_a_dense_layer_may_hold_its_activation_unless_linear_is_asked_for(lab):
    text = LINEAR.replace("return x @ self.W.T + self.b", "self.y = np.tanh(x @ self.W.T + self.b); return self.y")
    text = text.replace("return g @", "g = g * (1 - self.y**2); return g @")
    dense = module(text.replace("Linear", "Dense"))
    report = lab.check(dense)
    assert report.passed
    assert "Dense also applies tanh" in report.text()
    assert lab.check(dense, layer="linear").outcome == lab.check(module(text)).outcome == "wrong"
    assert lab.check(module(text.replace("Linear", "Dense").replace("y**2", "y"))).outcome == "wrong"


def test_a_cross_entropy_may_be_the_binary_one_unless_the_other_is_asked_for(lab):
    live = module("""
import numpy as np
def cross_entropy(p, y): return -np.sum(y * np.log(p + 1e-9) + (1 - y) * np.log(1 - p + 1e-9))
def cross_entropy_grad(p, y): return (1 - y) / (1 - p + 1e-9) - y / (p + 1e-9)
""")
    report = lab.check(live)
    assert (layers(report), report.passed) == (["binary_cross_entropy"], True)
    assert lab.check(live, layer="cross_entropy").outcome == "wrong"


def test_the_seed_chooses_the_cases(lab):
    messages = [lab.check(module(AVERAGED), seed=seed).findings[0].message for seed in (1, 1, 2)]
    assert messages[0] == messages[1] != messages[2]


@pytest.mark.parametrize(
    ("code", "options", "said"),
    [
        ((), {}, "Give check"),
        (("absent.py",), {}, "no file 'absent.py'"),
        ((len, "relu"), {}, "layer="),
        ((len,), {"layer": "rellu"}, 'did you mean "relu"'),
        ((len,), {"layer": 3}, "layer is a name"),
        ((len,), {"sample": "rows"}, "no argument or convention 'sample'"),
        ((len,), {"seed": -1}, "seed"),
        ((len,), {"slope": "steep"}, "slope is a number"),
        ((len,), {"stack": [layerlab.Linear(2, 3), layerlab.Linear(4, 1)]}, "cannot follow"),
    ],
)
def test_bad_arguments(lab, code, options, said):
    with pytest.raises(layerlab.InvalidInput, match=said):
        lab.check(*code, **options)


def test_a_messy_notebook_gets_the_clean_verdict(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = notebook(
        "!pip install torch\n%matplotlib inline\nimport not_installed as ni",
        "x = ni.load('mnist')\nname = input()",
        AVERAGED,
        "print(x.shape",
        LINEAR.partition("    def backward")[0],
        "def backward(self, g):\n    return g @ self.W, g.T @ self.x, g.sum(0)\nLinear.backward = backward",
        "linear = Linear(784, 10)\nwhile True:\n    linear.forward(x)",
        "open('weights.txt', 'w').write('w')\nreport = lab.check(Linear)\nlab.submit('hw1')\nexit()",
    )
    report = lab.check(saved(tmp_path, content, "hw.ipynb"))
    assert report.passed
    assert not report.findings
    assert [path.name for path in tmp_path.iterdir()] == ["hw.ipynb"]


def command(*arguments, **variables):
    words = [sys.executable, "-c", "from layerlab.cli import main; main()", "check", *map(str, arguments)]
    return subprocess.run(words, capture_output=True, env=os.environ | variables)


def test_the_command_passes_right_work(tmp_path):
    result = command(saved(tmp_path, LEAKY), "--slope", 0.2, "--derivative", "input", "--json")
    assert (result.returncode, json.loads(result.stdout)["passed"]) == (0, True)


def test_the_command_names_a_mistake_in_chinese_under_gbk(tmp_path):
    result = command(saved(tmp_path, AVERAGED), LAYERLAB_LANG="zh", PYTHONIOENCODING="gbk")
    assert result.returncode == 1
    assert all(
        text in result.stdout.decode("gbk") for text in ("5 项中有 1 项错误", "[X] grad_bias", "[grad_averaged]")
    )
    assert b"\x1b" not in result.stdout


def test_the_command_gives_no_verdict_on_what_it_cannot_read(tmp_path):
    result = command(saved(tmp_path, "def relu(x)：\n    return x"), PYTHONIOENCODING="cp1252")
    assert result.returncode == 2
    assert b"full-width punctuation" in result.stdout


def test_the_command_ends_an_endless_loop(tmp_path):
    result = command(saved(tmp_path, "def relu(x):\n    while True: print(x)"), "--timeout", 0.2)
    assert result.returncode == 1
    assert b"still running after 0.2 seconds" in result.stdout
    assert b"hw.py, line 2, in relu" in result.stdout
