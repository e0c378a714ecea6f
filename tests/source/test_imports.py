"""A learner's other files, and the packages that they may use."""

import sys

import pytest

from layerlab.harness.scope import LoadError
from layerlab.harness.source import GRADING_IMPORTS, Files
from source.loading import cells, definition, load, notebook, script, scripts

HELPER = "import absent\nraise SystemExit\nK = 7\ndef g(): return K"
LAYOUTS = {
    "from": {"hw.py": "from util import g\nf = lambda: g()", "util.py": HELPER},
    "module": {"hw.py": "import util as u\nf = lambda: u.g()", "util.py": HELPER},
    "star": {"hw.py": "from util import *\nf = lambda: g()", "util.py": HELPER},
    "inside a function": {"hw.py": "def f():\n    import util\n    return util.g()", "util.py": HELPER},
    "dotted": {"hw.py": "import nn.sub.util\nf = lambda: nn.sub.util.g()", "nn/sub/util.py": HELPER},
    "dotted as": {"hw.py": "import nn.util as u\nf = lambda: u.g()", "nn/util.py": HELPER},
    "submodule": {"hw.py": "from nn import util\nf = lambda: util.g()", "nn/util.py": HELPER},
    "package": {
        "hw.py": "import nn\nf = lambda: nn.g()",
        "nn/__init__.py": "from .util import *",
        "nn/util.py": HELPER,
    },
    "package's own": {
        "hw.py": "import nn\nf = lambda: nn.util.g()",
        "nn/__init__.py": "from . import util",
        "nn/util.py": HELPER,
    },
    "relative": {"a/b/hw.py": "from ..util import g\nf = lambda: g()", "a/util.py": HELPER},
    "relative at the top": {"hw.py": "from . import util\nf = lambda: util.g()", "util.py": HELPER},
    "from the root": {"nn/hw.py": "from nn.util import g\nf = lambda: g()", "nn/util.py": HELPER},
    "flattened": {"hw.py": "from course.util import g\nf = lambda: g()", "util.py": HELPER},
    "sys.path": {
        "hw.py": "import sys\nsys.path.append('lib')\nimport util\nf = lambda: util.g()",
        "lib/util.py": HELPER,
    },
    "circular": {
        "hw.py": "from util import *\nK = 7\nf = lambda: g()",
        "util.py": "from hw import *\ng = lambda: int(K)",
    },
    "a standard name": {"hw.py": "from code import g\nf = lambda: g()", "code.py": HELPER},
    "named like numpy": {"hw.py": "import numpy\nf = lambda: numpy.abs(-7)", "numpy.py": ""},
    "a patched import": {"hw.py": "from util import A\nA.k = 7\nf = lambda: A.k", "util.py": "class A: pass"},
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_siblings_in_memory(name):
    assert load(scripts(LAYOUTS[name], allowed_imports=GRADING_IMPORTS), "f")() == 7
    assert not {"hw", "util", "nn"} & set(sys.modules)


@pytest.mark.parametrize("name", LAYOUTS)
def test_siblings_on_disk(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # as in a notebook
    for path, text in LAYOUTS[name].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    files = Files.from_path(next(tmp_path.rglob("hw.py")))
    assert load(files, "f")() == 7
    assert not files.problems
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_path_brings_only_the_files_that_it_imports(tmp_path):
    for name, text in {"hw.py": "import a", "a.py": "import b", "b.py": HELPER, "other.py": "def h(:"}.items():
        (tmp_path / name).write_text(text)
    files = Files.from_path(tmp_path / "hw.py")
    assert files.paths == ["hw.py", "a.py", "b.py"]
    assert definition(files, "g").file == "b.py"
    assert set(Files.from_path(tmp_path).paths) == {"hw.py", "a.py", "b.py", "other.py"}


def test_a_written_file_is_a_sibling():
    files = cells(
        "%%writefile util.py\nK = 7", "%%writefile -a util.py\ndef g(): return K", "from util import g\nf = g"
    )
    assert load(files, "f")() == load(files, "g")() == 7


def test_run_brings_in_another_notebook():
    files = Files({"a.ipynb": notebook(HELPER), "hw.ipynb": notebook("%run ./a.ipynb", "f = lambda: g()")})
    assert load(files, "f")() == 7


def test_grading_allows_only_its_own_packages():
    text = "import click, math, scipy.special\ndef f(): return click\ndef g(): return scipy.special.erf(math.sin(0))"
    assert load(script(text), "f")().__name__ == "click"
    files = script(text, allowed_imports=GRADING_IMPORTS)
    assert load(files, "g")() == 0
    with pytest.raises(LoadError) as failure:
        load(files, "f")()
    assert dict(failure.value.finding.sentences[0].values) == {"name": "click", "allowed": "numpy, scipy"}


def test_libraries_are_followed_into_siblings():
    files = scripts({"hw.py": "import u\ndef f(): u.g()", "u.py": "from scipy.special import expit\ndef g(): expit()"})
    assert files.libraries(definition(files, "f")) == {"scipy.special.expit"}


@pytest.mark.parametrize(
    ("paths", "preferred"),
    [
        (["hw.py", "hw-1.py"], "hw-1.py"),
        (["hw.py", "hw copy.py", "hw - 副本.py", "test_hw.py", "old/hw.py"], "hw.py"),
        (["hw.py", "extra/hw.py"], "hw.py"),
        (["a/hw.py", ".ipynb_checkpoints/hw.py", "__MACOSX/hw.py"], "a/hw.py"),
    ],
)
def test_the_preferred_file(paths, preferred):
    assert definition(scripts(dict.fromkeys(paths, "def f(): return 1")), "f").file == preferred


def test_written_work_is_preferred_to_a_template(tmp_path):
    texts = {"answer.py": "def f(): return 1", "hw.py": "def f(): pass"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert definition(scripts(texts), "f").file == definition(Files.from_path(tmp_path), "f").file == "answer.py"
