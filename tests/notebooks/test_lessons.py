import re
import subprocess
import sys

import pytest

import outside
from notebooks.lessons import BODIES, FOLDER, ROOT, STEMS, code, read


def test_the_notebooks_are_what_their_sources_give():
    done = subprocess.run([sys.executable, ROOT / "scripts/notebooks.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("stem", STEMS)
def test_both_languages_have_the_same_code_and_formulas(stem):
    english, chinese = read(f"{stem}.ipynb"), read(f"{stem}.zh.ipynb")
    assert code(english) == code(chinese)
    for one, other in zip(english["cells"], chinese["cells"], strict=True):
        assert one["cell_type"] == other["cell_type"]
        if one["cell_type"] == "markdown":
            assert re.search("[一-鿿]", other["source"]) and not re.search("[一-鿿]", one["source"])
            formulas = (re.findall(r"\$\$.*?=(.*?)\$\$", cell["source"]) for cell in (one, other))
            assert next(formulas) == next(formulas)


def test_every_exercise_is_blank_and_every_link_leads_somewhere():
    text = "\n".join(cell["source"] for path in FOLDER.glob("*.ipynb") for cell in read(path.name)["cells"])
    assert set(re.findall(r"def (\w+)\(.*\n +raise NotImplementedError", text)) == set(BODIES)
    assert not [name for name, lines in BODIES.items() if lines[-1].removeprefix("return ") in text]
    assert all((FOLDER / target).is_file() for target in re.findall(r"\]\((.*?)\)", text))


def run(name, bodies=None):
    """What the cells show as text. The kernel is told its file as JupyterLab tells it."""
    nbformat, nbclient = outside.package("nbformat"), outside.package("nbclient")
    notebook = nbformat.from_dict(read(name, bodies))
    nbformat.validate(notebook)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JPY_SESSION_NAME", str(FOLDER / name))
        nbclient.execute(notebook, cwd=FOLDER)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    return "\n".join(output.get("text") or output.data["text/plain"] for output in outputs)


@pytest.mark.slow
class TestFromTopToBottom:
    def test_the_neuron_as_handed_out(self):
        shown = run("1-one-neuron.ipynb")
        assert "z = 1.00, a = 0.731" in shown
        assert re.findall(r"(\w+): not written yet", shown) == ["Sigmoid", "ReLU", "GELU"]
        hundred, one = re.findall(r"× Linear: (.*)", shown)
        assert hundred == one

    def test_the_neuron_solved(self):
        shown = run("1-one-neuron.ipynb", BODIES)
        assert re.findall(r"(\w+): all 3 parts are right", shown) == ["Sigmoid", "ReLU", "GELU"]

    def test_the_linear_layer_as_handed_out(self):
        shown = run("2-linear-layer.ipynb")
        assert "Linear: not written yet" in shown and "Score: 0 / 10" in shown
        assert all(count in shown for count in ("100,480", "8,256", "650"))
        assert int(re.search(r"✓ (\d+) / 397", shown)[1]) > 340
        stack, single = re.findall(r"y = (.*)", shown)
        assert stack == single

    def test_the_linear_layer_solved(self):
        shown = run("2-linear-layer.ipynb", BODIES)
        assert "Linear: all 8 parts are right" in shown and "Score: 10 / 10" in shown

    @pytest.mark.parametrize("stem", STEMS)
    def test_a_chinese_notebook_answers_in_chinese(self, stem):
        shown = run(f"{stem}.zh.ipynb")
        assert re.search("[一-鿿]", shown) and "not written yet" not in shown
