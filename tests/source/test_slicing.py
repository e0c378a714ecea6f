"""Only what the layer uses is run."""

import sys
import warnings

import pytest

from layerlab.feedback import Report
from layerlab.harness.scope import LoadError
from layerlab.harness.source import frames
from layerlab.v1 import report_pb2
from source.loading import cells, definition, load, script

RELU = "import numpy as np\ndef relu(x):\n    return np.maximum(x, 0)\n"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir()), "a statement that writes a file was run"


def said(failure):
    return Report(report_pb2.Report(findings=[failure.value.finding])).text()


@pytest.mark.parametrize(
    "mess",
    [
        "%matplotlib inline\n!pip install nothing \\\n   more\nfiles = !ls",
        "pip install numpy",
        "relu?",
        "import not_installed, os\nfrom nor_this import *",
        "x = np.load('absent.npy')",
        "while True:\n    pass",
        "for x in range(10**12):\n    relu(x)",
        "x = input()",
        "exit()",
        "raise SystemExit",
        "x = = 3",
        "print('never closed",
        "open('out.txt', 'w').write('x')",
        "with open('out.txt', 'w') as np_file:\n    np_file.write('x')",
        "%%writefile out.txt\ndef relu(x): return 7",
        "%%bash\ntouch out.txt",
        "report = lab.check(relu)\nlab.submit('hw1')",
        "relu = relu(np.array([1.0]))",
        "relu = relu(data_that_is_absent)",
        "import cupy as np",
        "del relu",
        "from numpy import negative as relu",
        "relu = np.negative",
        "relu = None",
        "np.maximum = None",
        "if __name__ == '__main__':\n    relu = print",
        "await something()",
    ],
)
def test_mess_changes_nothing(mess):
    files = cells(mess, RELU, mess)
    assert load(files, "relu")(-2) == 0
    assert load(files, "relu")(3) == 3
    assert not files.problems


RIGHT_F = {
    "the last counts": ["def f(): return 1", "def f(): return 2", "def f(): return 7"],
    "a helper defined later": ["def f(): return g()", "def g(): return 1", "def g(): return 7"],
    "constants in order": ["a = 3\nb = a\na = 100\nb += 4", "def f(): return b"],
    "a default keeps its moment": ["k = 7", "def f(k=k): return k", "k = 0"],
    "unpacking": ["a, (b, *c) = 3, (4, 5)", "def f(): return a + b"],
    "a filled table": ["T = {}\nT['a'] = 3\nT.update(b=4)", "def f(): return T['a'] + T['b']"],
    "a loop's variable is not a constant": ["k = 7\ndef f(): return k", "for k in range(3): pass"],
    "an alias": ["def g(): return 7", "f = g", "def g(): return 0"],
    "a wrapper": ["import functools\ndef f(x): return x", "f = functools.partial(f, 7)"],
    "an attribute of a function": ["def f(): return f.more()", "f.more = lambda: 7"],
    "a set-up call": [
        "def setup():\n    global k\n    k = 7\ndef train():\n    global k\n    k = 0",
        "setup()\ntrain()\nf = lambda: k",
    ],
    "pylab": ["%pylab inline", "f = lambda: np.sqrt(square(7))"],
    "a lambda": ["f = lambda: 7"],
    "a factory": ["def make(k):\n    def inner(): return k\n    return inner", "f = make(7)"],
    "an instance": ["class A:\n    def __call__(s): return 7\n    def save(s): open('x', 'w')", "f = A()"],
    "a decorator": ["def more(g): return lambda: g() + 1", "@more\ndef f(): return 6"],
    "a fallback import": [
        "try:\n    import absent as m\nexcept ImportError:\n    import math as m",
        "f = lambda: m.isqrt(49)",
    ],
    "a try that succeeds": ["try:\n    import math\n    k = 7\nexcept ImportError:\n    k = 0", "f = lambda: k"],
    "a try that fails": ["k = 7\ntry:\n    import absent\n    k = 0\nexcept ImportError:\n    pass", "f = lambda: k"],
    "a fallback in a function": ["def f():\n    try: import absent\n    except ImportError: return 7"],
    "a branch": ["GPU = False\nif not GPU:\n    def f(): return 7\nelse:\n    def f(): return 0"],
    "under main": ["def f(): return math.isqrt(49)\nif __name__ == '__main__':\n    import math"],
    "under with": ["with open('x', 'w'):\n    def f(): return 7"],
    "a star": ["from absent import *\nfrom numpy import *", "def f(): return sum(array([[3, 4]]), axis=1)[0]"],
    "a star after an import": ["from math import sqrt\nfrom numpy import *", "def f(): return sqrt([49])[0]"],
    "a shadowed builtin": ["def max(a): return 7", "def f(): return max(0)"],
    "annotations": ["import absent\nk: absent.T = 7\ndef f(x: absent.T = 0) -> Nowhere: return k"],
    "timed": ["%%time\ndef f(): return g()", "%%capture\ndef g(): return 7"],
    "an import further down": ["def f(k=math.isqrt(49)): return k", "import math"],
    "a local with a global's name": ["x = open('x', 'w')", "def f():\n    x = 7\n    return x"],
    "a global cache": ["def g():\n    global c\n    c = 3\ndef f():\n    g()\n    return k + c", "k = 4"],
    "a remainder on its own line": ["n = 10\ndef f():\n    return (17\n        %n)"],
    "a magic in a function": ["def f():\n    %time print(1)\n    return 7"],
    "beside a broken line": ["def f(): return 7\nprint(f()"],
    "mended later": ["def f(:", "def f(): return 7"],
    "pickling an iterator": ["import copy\ndef f(): return next(copy.deepcopy(iter([7])))"],
    "names that only sound like effects": [
        "saved = dict(k=7)\nclass A:\n    def __init__(s): s.input = saved\n    def fit(s): pass",
        "a = A()\nf = lambda: a.input['k']",
    ],
    "a compiler": ["import absent\n@absent.njit(cache=True)\ndef f(): return 7"],
    "a short loop": ["def table():\n    for i in range(8): k = i\n    return k", "K = table()\nf = lambda: K"],
}


@pytest.mark.parametrize("name", RIGHT_F)
def test_what_a_function_depends_on(name):
    files = cells(*RIGHT_F[name])
    assert load(files, "f")() == 7
    assert not files.problems


@pytest.mark.parametrize(
    "later",
    [
        "def back(self): return 7\nA.backward = back",
        "A.backward = lambda self: 7",
        "def back(self): return 7\nsetattr(A, 'backward', back)",
        "from d2l import torch as d2l\n@d2l.add_to_class(A)\ndef backward(self): return 7",
        "from fastcore.all import *\n@patch\ndef backward(self: A): return 7",
        "def method(c): return lambda g: setattr(c, g.__name__, g)\n@method(A)\ndef backward(self): return 7",
        "class A(A):\n    def backward(self): return 7",
        "%%add_to A\ndef backward(self): return 7",
        "A.backward = lambda self: 0\nA.backward = lambda self: 7\nA.plot = absent\nA.w = train(A)",
    ],
)
def test_methods_attached_later(later):
    files = cells("class A:\n    def forward(self): return 1", later, "class B(A): pass")
    assert {"forward", "backward"} <= definition(files, "A").members
    layer = load(files, "B")()
    assert (layer.forward(), layer.backward()) == (1, 7)


def test_a_subclass_sees_methods_attached_after_it():
    assert load(cells("class A: pass\nclass B(A): pass", "A.f = lambda self: B"), "B")().f().__name__ == "B"


def test_a_class_defined_again_starts_afresh():
    files = cells("class A: pass\nA.old = len", "class A:\n    def new(self): pass")
    assert definition(files, "A").members == {"new"}
    assert not hasattr(load(files, "A"), "old")


def test_what_only_an_uncalled_method_mentions_is_not_run():
    files = cells(
        "import absent as plt\nX = open('x', 'w')\nhistory = [i for i in range(10**12)]",
        "class A:\n    def forward(self): return 7\n    def plot(self): plt.plot(X, history)\n"
        "    @plt.styled\n    def show(self): pass\n    def fit(self, data=X): pass",
    )
    assert load(files, "A")().forward() == 7
    with pytest.raises(LoadError):
        load(files, "A")().fit()


@pytest.mark.parametrize(
    "setup",
    [
        "W = open('x', 'w')",
        "import numpy as np\nW = np.save('x', 1)",
        "def helper():\n    open('x', 'w')\ndef make(): return helper()\nW = make()",
        "def descend():\n    while True:\n        try: pass\n        except Exception: pass\nW = descend()",
        "W = [i for i in range(10**12)]",
        "W = float(input())",
        "W = model.fit(1)",
    ],
)
def test_an_effect_is_refused_even_when_the_layer_needs_it(setup):
    before = sys.gettrace()
    with pytest.raises(LoadError) as failure:
        load(cells(setup, "def f(): return W"), "f")()
    assert "a check never runs" in said(failure)
    assert "W = " in said(failure)
    assert sys.gettrace() is before


def test_a_global_that_only_a_loop_sets_is_explained():
    with pytest.raises(LoadError) as failure:
        load(cells("for W in range(3): pass", "def f(): return W"), "f")()
    assert "global variable W" in said(failure)


def test_a_missing_package_is_not_a_name_error():
    files = cells("import absent", "def f(): return absent.g()\ndef g(): return typo\nclass A(absent.B): pass")
    with pytest.raises(ModuleNotFoundError, match="absent"):
        load(files, "f")()
    with pytest.raises(NameError, match="typo"):
        load(files, "g")()
    with pytest.raises(LoadError) as failure:
        load(files, "A")
    assert "needs absent" in said(failure)


def test_an_older_definition_never_stands_in():
    for last in ["class A(Typo): pass", "class A:\n    def f(self)"]:
        with pytest.raises(LoadError):
            load(cells("class A: pass", last), "A")


def test_dataclasses_work():
    files = script("""
        from dataclasses import dataclass, field
        from typing import ClassVar
        @dataclass
        class A:
            seen: ClassVar[list] = []
            size: int
            cache: torch.Tensor = field(default_factory=list)
    """)
    assert vars(load(files, "A")(3)) == {"size": 3, "cache": []}


def test_only_possible_layers_are_listed():
    files = script("""
        import numpy as np
        def f(x): return x
        a = np.vectorize(f)
        b = np.tanh
        c = Tanh()
        d = {"relu": {"f": [lambda x: x]}}
        sizes = [3, {"rate": 0.1}]
        x = np.zeros(3)
        y = f(x)
        z = x.T
        rate = 0.1
    """)
    assert {d.name: d.kind for d in files.definitions} == {"f": "function"} | dict.fromkeys("abcd", "value")


def test_frames_are_the_learners_own_with_true_lines():
    files = cells("import numpy as np", "%%time\n!ls\ndef g(x):\n    return np.stack(x)", "def f():\n    return g([])")
    with pytest.raises(ValueError) as failure:
        load(files, "f")()
    assert [(f.file, f.line, f.function, f.code) for f in frames(failure.tb)][1:] == [
        ("hw.ipynb, cell 3", 2, "f", "return g([])"),
        ("hw.ipynb, cell 2", 4, "g", "return np.stack(x)"),
    ]
    assert frames(failure.tb)[0].code == 'load(files, "f")()'  # a live module's lines count too


def test_endless_recursion_gives_one_frame():
    with pytest.raises(RecursionError) as failure:
        load(script("def f(): return f()"), "f")()
    assert [frame.file for frame in frames(failure.tb)].count("hw.py") == 1


def test_the_compilers_warnings_are_kept_quiet():
    with warnings.catch_warnings(action="error"):
        assert load(script("def f(x):\n    '\\d'\n    return x is 1"), "f")(1)


def test_libraries_follow_helpers_and_ignore_words():
    files = script('''
        import numpy as np, scipy.special
        from scipy.special import erf as e, softmax
        def helper(x): return scipy.special.expit(x) + e(x)
        def unused(x): return np.tanh(x)
        def f(x: np.ndarray):
            """Like softmax(x) or np.tanh."""
            from torch import relu
            return relu(helper(x))  # not scipy.special
    ''')
    assert files.libraries(definition(files, "f")) == {"scipy.special.expit", "scipy.special.erf", "torch.relu"}


def test_a_scripts_options_take_their_defaults(monkeypatch):
    monkeypatch.setattr("sys.argv", ["layerlab", "check", "hw.py"])
    files = script("""
        import argparse
        def f(): return args.lr
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--lr", default=0.25)
            args = parser.parse_args()
    """)
    assert load(files, "f")() == 0.25


def test_scikit_learns_mixins_are_not_needed():
    text = "from sklearn.base import BaseEstimator, ClassifierMixin\nclass Net(BaseEstimator, ClassifierMixin): n = 3"
    assert load(script(text, allowed_imports=()), "Net").n == 3
    assert load(script("class BaseEstimator: n = 4\nclass Net(BaseEstimator): pass"), "Net").n == 4


def test_a_cell_may_be_pasted_from_a_console():
    assert load(cells(">>> def f(x):\n...     return 2 * x\n...\n>>> f(1)"), "f")(2) == 4
