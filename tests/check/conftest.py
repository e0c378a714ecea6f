import textwrap

import pytest

from layerlab.feedback import Report
from layerlab.harness.run import attempt
from layerlab.harness.source import Files
from layerlab.v1.check_pb2 import Exercise
from layerlab_server import judge

IMPORTS = "import math\nimport numpy as np\n"


@pytest.fixture
def check(lab, tmp_path):
    """Checks source text as a learner's file, through the real server."""

    def check(source, layer=None, **options):
        path = tmp_path / "work.py"
        path.write_text(IMPORTS + textwrap.dedent(source), encoding="utf-8")
        return lab.check(path, layer=layer, **options)

    return check


@pytest.fixture
def graded():
    """The report that source text gets in an assignment."""

    def graded(source, layer, **options):
        exercise, files = (
            Exercise(layer=layer, for_marks=True, **options),
            {"work.py": (IMPORTS + textwrap.dedent(source)).encode()},
        )
        cases = judge.draw(exercise, 0)
        return Report(judge.assess(exercise, cases, attempt(Files(files), exercise, cases)))

    return graded
