"""nbgrader or Otter, as the argument says, in a process that has already loaded it.

An order is a list of notebooks. The answer is, for each, the exercises that passed.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import nbformat

_LINEAR = """
rng = np.random.default_rng(0)
W, b, x, g = (rng.normal(size=shape) for shape in [(3, 5), (3,), (4, 5), (4, 3)])
layer = Linear(5, 3)
layer.W, layer.b = W, b
for given, right in [(layer.forward(x), x @ W.T + b), (layer.backward(g), g @ W)]:
    np.testing.assert_allclose(given, right, strict=True)
np.testing.assert_allclose(layer.dW, g.T @ x, strict=True)
np.testing.assert_allclose(layer.db, g.sum(axis=0), strict=True)
"""
_ACTIVATION = """
x, g = np.random.default_rng(0).normal(size=(2, 4, 5))
layer, f = {name}(), lambda x: {formula}
np.testing.assert_allclose(layer.forward(x), f(x))
np.testing.assert_allclose(layer.backward(g), g * (f(x + 1e-6) - f(x - 1e-6)) / 2e-6, atol=1e-6)
"""
TESTS = {
    "linear": _LINEAR,
    "sigmoid": _ACTIVATION.format(name="Sigmoid", formula="1 / (1 + np.exp(-x))"),
    "relu": _ACTIVATION.format(name="ReLU", formula="np.maximum(x, 0)"),
    "gelu": _ACTIVATION.format(name="GELU", formula="x * (1 + erf(x / 2**0.5)) / 2"),
}

Grade = Callable[[list[Path]], list[list[str]]]


def nbgrader() -> Grade:
    """`autograde` and `generate_feedback`."""
    from nbgrader.api import Gradebook
    from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback
    from nbgrader.coursedir import CourseDirectory

    course = CourseDirectory(root=str(Path.cwd()), course_id="bench", assignment_id="hw1")
    kind = {"grade": True, "locked": True, "solution": False, "task": False, "points": 1, "schema_version": 3}
    tests = [
        nbformat.v4.new_code_cell(code, metadata={"nbgrader": kind | {"grade_id": name}})
        for name, code in TESTS.items()
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}

    def save(cells: list[object], folder: str) -> None:
        Path(folder).mkdir(parents=True)
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), f"{folder}/hw1.ipynb")

    save(tests, "source/hw1")
    GenerateAssignment(coursedir=course).start()
    handed_out = nbformat.read("release/hw1/hw1.ipynb", 4).cells

    def grade(notebooks: list[Path]) -> list[list[str]]:
        for path in notebooks:
            save([*nbformat.read(path, 4).cells, *handed_out], f"submitted/{path.stem}/hw1")
        Autograde(coursedir=course).start()
        GenerateFeedback(coursedir=course).start()
        for folder in ("submitted", "autograded"):
            shutil.rmtree(folder)
        with Gradebook(course.db_url) as book:
            return [[name for name in TESTS if book.find_grade(name, "hw1", "hw1", n.stem).score] for n in notebooks]

    return grade


def otter() -> Grade:
    """`grade_submission`, which uses no container."""
    from otter.api import grade_submission

    Path("tests").mkdir()
    for name, code in TESTS.items():
        Path(f"tests/{name}.py").write_text(
            f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
            f"@test_case(points=1)\ndef test(env):\n    exec({code!r}, dict(env))\n"
        )
    subprocess.run(["otter", "generate"], check=True)
    archive = str(next(Path.cwd().glob("*.zip")))

    def grade(notebooks: list[Path]) -> list[list[str]]:
        results = [grade_submission(str(path), archive, quiet=True) for path in notebooks]
        return [[name for name in TESTS if result.get_score(name)] for result in results]

    return grade


def main(name: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.chdir(tempfile.mkdtemp())
    with Path("log").open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
    grade = {"nbgrader": nbgrader, "Otter": otter}[name]()
    print(json.dumps(name), file=answers)
    for line in sys.stdin:
        print(json.dumps(grade(list(map(Path, json.loads(line))))), file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
