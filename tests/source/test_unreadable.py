"""Files as they are really saved, and those that cannot be read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerlab.feedback import translate
from layerlab.harness.scope import LoadError
from layerlab.harness.source import Files, without_outputs
from source.loading import cells, load, notebook, script

TEXT = "# 七\ndef f():\n    return 7\n"
OLD_NOTEBOOK = {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": [TEXT]}]}]}


def told(files):
    return [(" ".join(map(translate, finding.sentences)), set(names)) for finding, names in files.problems]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("hw.py", TEXT.encode("utf-8-sig")),
        ("hw.py", TEXT.replace("\n", "\r\n").encode()),
        ("hw.py", TEXT.replace("\n", "\r").encode()),
        ("hw.py", f"# -*- coding: gbk -*-\n{TEXT}".encode("gbk")),
        ("作业.PY", TEXT.encode()),
        ("hw.py", notebook(TEXT)),
        ("hw.ipynb", b"\xef\xbb\xbf" + notebook(TEXT)),
        ("hw.ipynb", json.dumps(OLD_NOTEBOOK).encode()),
        ("hw.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": "  def f():\r\n    return 7"}]}).encode()),
    ],
)
def test_ways_of_saving(path, content):
    files = Files({path: content})
    assert load(files, "f")() == 7
    assert not files.problems


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("hw.ipynb", notebook(TEXT)[:-30], "truncated"),
        ("hw.ipynb", b"", "empty"),
        ("hw.ipynb", b"<html>", "not a Jupyter notebook"),
        ("hw.ipynb", b"[1]", "not a Jupyter notebook"),
        ("hw.ipynb", b"[" * 100_000, "not a Jupyter notebook"),
        ("hw.py", b"PK\x03\x04\0\0", "not a text file"),
        ("hw.py", TEXT.encode("gbk"), "not in UTF-8"),
        ("hw.py", b"#" * 3_000_000, "the limit is"),
        ("hw.py", b"x = " + b"(" * 1000, "too many nested"),
        ("hw.py", b"x = " + b"-" * 100_000 + b"1", "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gives_its_cause_and_spares_the_others(path, content, cause):
    files = Files({path: content, "other.py": TEXT.encode()})
    [(message, names)] = told(files)
    assert cause in message
    assert not names
    assert load(files, "f")() == 7


def test_a_notebook_cut_anywhere_is_called_truncated():
    whole = notebook(TEXT).replace(b'"metadata"', '"七": null, "metadata"'.encode())
    for end in range(1, len(whole)):
        assert "truncated" in told(Files({"hw.ipynb": whole[:end]}))[0][0], whole[:end]


def test_a_script_is_usable_around_a_syntax_error():
    files = script('''
        K = [
        3, 4]
        def broken(x)
            return x
        def g():
            """
        def not_code(:
            """
            return sum(K)
        print "hello"
        @staticmethod
        def f():
            return g()
    ''')
    assert load(files, "f")() == 7
    (first, names), (second, no_names) = told(files)
    assert "line 3" in first
    assert "line 10" in second
    assert (names, no_names) == ({"broken"}, set())


@pytest.mark.parametrize(("line", "meant"), [("def f(x)：", ":"), ("def f（x):", "("), ("def f(x，y):", ",")])
def test_full_width_punctuation_is_named(line, meant):
    [(message, names)] = told(cells("import math", f"# note\n{line}\n    return x"))
    assert "hw.ipynb, cell 2 has a syntax error on line 2" in message
    assert f"full-width punctuation, and Python needs {meant} here" in message
    assert names == {"f"}


def test_a_broken_helper_is_explained_when_it_is_used():
    files = cells("def g(:", "def back(self:", "class A:\n    def f(self): return g()\nA.backward = back")
    for method in (load(files, "A")().f, load(files, "A")().backward):
        with pytest.raises(LoadError) as failure:
            method()
        assert "syntax error" in translate(failure.value.finding.sentences[0])


def test_a_body_that_lost_its_indentation_is_not_half_loaded():
    files = cells("class A:\n    def forward(self): return 1\nself.x = 1\n    def backward(self): return 2")
    assert told(files)[0][1] == {"A"}
    assert told(cells("def f(x):\n    y = x\nreturn y"))[0][1] == {"f"}


def test_without_outputs_keeps_the_code_and_its_numbers():
    picture = {"cell_type": "code", "source": "def f(:", "outputs": [{"data": {"image/png": "A" * 100_000}}]}
    whole = json.dumps({"cells": [{"cell_type": "markdown", "source": "private"}, picture]}).encode()
    assert len(without_outputs(whole)) < 500
    assert told(Files({"hw.ipynb": without_outputs(whole)})) == told(Files({"hw.ipynb": whole}))
    assert without_outputs(whole[:-9]) == whole[:-9]


def test_without_outputs_keeps_the_text_on_request_but_not_its_pictures():
    answer = {"cell_type": "markdown", "source": ["def f(): see\n", "![](data:image/png;base64,AB+/c==) above"]}
    kept = without_outputs(json.dumps({"cells": [answer]}).encode(), with_text=True)
    assert json.loads(kept)["cells"][0]["source"] == "def f(): see\n![]() above"
    assert not Files({"hw.ipynb": kept}).definitions


PIECES = ["def f", "class A", "(", ")", ":", "\n", "\n    ", " = ", "f", "A", ".", "@", "'''", "lambda", "import ", "%"]
PIECES += ["%%time\n", "try", "if ", "from ", "*", "，", "\0", "\x0c", "\\", "\ud800", "return ", "def f(): pass\n"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_definitions_or_problems_and_never_a_crash(text):
    for files in (cells(text), Files({"hw.py": text.encode(errors="surrogatepass")})):
        for found in files.definitions:
            assert isinstance(files.libraries(found), frozenset)
            try:
                files.load(found)
            except LoadError as failure:
                assert failure.finding.sentences
