"""Programs that speak JSON lines."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import outside
from feedback.test_check import command
from layerlab.harness.program import Program
from servers import serve

EXAMPLE = Path(__file__).parents[2] / "examples/cpp/activations.cpp"
TANH = """
import json, math, sys
for line in sys.stdin:
    request = json.loads(line)
    y = [math.tanh(x) for row in request["x"] for x in row]
    reply = {"output": y, "derivative": [1 - v * v for v in y]}
    {change}
    print(json.dumps(reply))
"""
LINEAR = """
import json, sys
import numpy as np
for line in sys.stdin:
    x, w, b, g = (np.array(json.loads(line)[key]) for key in ("x", "weight", "bias", "grad_output"))
    reply = {"output": x @ w.T + b, "grad_input": g @ w, "grad_weight": (g.T @ x).ravel(), "grad_bias": g.sum(0)}
    print(json.dumps({key: value.tolist() for key, value in reply.items()}))
"""


def python(text, **options):
    return Program([sys.executable, "-c", text], **options)


def test_a_linear_layer(lab):
    assert lab.check(python(LINEAR), layer="linear").passed
    assert lab.check(python(LINEAR.replace("sum", "mean")), layer="linear").findings[0].mistake == "grad_averaged"


def test_a_loss_may_take_probabilities(lab):
    text = """
import json, sys
import numpy as np
for line in sys.stdin:
    p, t = (np.array(json.loads(line)[key]) for key in ("probabilities", "target"))
    p = p + 1e-12
    print(json.dumps({"output": -(t * np.log(p)).sum() / len(p), "grad_input": (-t / p / len(p)).tolist()}))
"""
    report = lab.check(python(text), layer="cross_entropy")
    assert report.passed
    assert report.messages[0].conventions["prediction"] == "probabilities"


@pytest.mark.parametrize(
    ("change", "outcome", "said"),
    [
        ("print('debugging')", "right", ""),
        ("del reply['derivative']", "unwritten", "grad_input"),
        ("reply['derivative'] = [1 - v for v in y]", "wrong", "tanh_grad_missing_square"),
        ("reply = {'error': 'out of range'}", "wrong", "out of range"),
        ("if max(y) == 1: sys.exit('too large')", "wrong", "too large"),
        ("print(json.dumps(reply).replace(str(y[0]), '-nan', 1)); continue", "wrong", "nan"),
        ("reply = {k: [float(f'{n:g}') for n in v] for k, v in reply.items()}", "unchecked", "only 6 digits"),
        ("reply = {'y': y}", "unchecked", "this one holds: y"),
        ("reply = {'output': [[1], 2]}", "unchecked", "one line of JSON"),
        ("print('{oops'); continue", "unchecked", "{oops"),
        ("sys.exit('usage: no')", "unchecked", "usage: no"),
        ("while True: print('x' * 100_000)", "unchecked", "more than 8 MB"),
    ],
)
def test_ways_of_answering(lab, change, outcome, said):
    report = lab.check(python(TANH.replace("{change}", change), timeout=120), layer="tanh")
    assert report.outcome == outcome, report
    assert said.lower() in report.text().lower()


def test_a_program_that_never_ends_or_never_starts(lab):
    assert "still running" in lab.check(python("while True: pass", timeout=0.1), layer="tanh").text()
    assert "could not be started" in lab.check(Program("./no-such-program --flag"), layer="tanh").text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "status", "mistakes"),
    [([], 0, []), (["-DMISTAKE"], 1, ["output_formula_on_input", "gelu_grad_missing_term"])],
)
def test_the_cpp_example(tmp_path, flags, status, mistakes):
    built = tmp_path / "my activations"
    subprocess.run([outside.program("c++"), "-std=c++17", "-Wall", "-Werror", *flags, "-o", built, EXAMPLE], check=True)
    result = command("--exec", built, "--layer", "sigmoid", "--layer", "relu", "--layer", "gelu", "--json")
    assert result.returncode == status
    assert [f["mistake"] for report in json.loads(result.stdout)["reports"] for f in report["findings"]] == mistakes


@pytest.mark.slow
def test_the_manuals_client_needs_no_sdk(tmp_path):
    outside.program("grpcurl")
    manual = (Path(__file__).parents[2] / "docs/any-language.md").read_text(encoding="utf-8")
    (tmp_path / "check.js").write_text(manual.split("```js")[1].split("```")[0])
    with serve(tmp_path) as server:
        printed = subprocess.check_output([outside.program("node"), tmp_path / "check.js", server.address], text=True)
    assert printed.strip() == "OUTCOME_RIGHT"
