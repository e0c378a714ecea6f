import textwrap

import pytest


@pytest.fixture
def check(lab, tmp_path):
    """Checks source text as a learner's file, through the real server."""

    def check(source, layer=None, **options):
        path = tmp_path / "work.py"
        path.write_text("import math\nimport numpy as np\n" + textwrap.dedent(source), encoding="utf-8")
        return lab.check(path, layer=layer, **options)

    return check
