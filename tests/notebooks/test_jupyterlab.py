"""The widgets, in real JupyterLab in Chromium."""

import math
import sys

import pytest

import layerlab
import outside
from course.campus import Campus
from layerlab.assignment import load
from notebooks.jupyter import PATIENCE, command, drag, jupyterlab, opened, run_cell
from notebooks.lessons import BODIES, FOLDER, code, read

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="module")
def address(folder):
    outside.package("jupyterlab")
    with jupyterlab(folder) as address:
        yield address


def shows(locator, text):
    from playwright.sync_api import expect

    expect(locator).to_contain_text(text, timeout=PATIENCE)


def signed(value, places):
    return f"{value:.{places}f}".replace("-", "−")


def test_the_playground_follows_a_slider_and_the_activation(browser, address):
    page, elsewhere = opened(browser, address)
    run_cell(page, "layerlab.connect()")
    run_cell(page, "notebook.playground")
    z, a = (page.locator(f"[data-name={name}]") for name in "za")
    shows(z, "1.00")
    shows(a, "0.731")

    slider = page.locator(".widget-slider", has_text="w₁")
    drag(page, slider, -200)
    shows(slider, "−3.0")
    expected = -3 * 1.0 + 1.4 * 0.5 - 0.5
    shows(z, signed(expected, 2))
    shows(a, signed(1 / (1 + math.exp(-expected)), 3))

    for name, output in (("Tanh", math.tanh(expected)), ("Step", 0), ("LeakyReLU(0.1)", expected / 10)):
        page.get_by_role("button", name=name).click()
        shows(a, signed(output, 3))
    shows(page.locator(".lf-title", has_text="The activation"), "slope = 0.100")
    assert elsewhere == []
    page.close()


def test_a_chinese_notebook_gets_a_chinese_grid(browser, address):
    page, _ = opened(browser, address, "2-linear-layer.zh.ipynb")
    run_cell(page, "layerlab.connect()")
    run_cell(page, "notebook.transformation")
    drag(page, page.locator(".widget-slider", has_text="旋转"), 200)
    shows(page.locator("[data-name=W]"), "−1.500.000.00−1.00")
    page.close()


@pytest.fixture
def invitation(tmp_path):
    """A student's link to a live course that has the lesson's assignment."""
    with Campus(tmp_path) as campus:
        campus.serve()
        instructor = campus.new_course()
        (student,) = instructor.enrol("ada")
        staff, link = campus.link(instructor), campus.link(student)
        with layerlab.connect(staff) as lab:
            lab.course.publish(load(FOLDER / "linear-layer.toml"))
        yield link


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")
def test_the_form_hands_in_saved_work_once(browser, address, folder, invitation):
    name = "2-linear-layer.ipynb"
    page, _ = opened(browser, address, name)
    command(page, "docmanager:save")
    command(page, "docmanager:toggle-autosave")
    run_cell(page, "layerlab.connect()")
    run_cell(page, "class Linear", typed=next(cell for cell in code(read(name, BODIES)) if "class Linear" in cell))
    run_cell(page, "notebook.hand_in")
    form = page.locator(".widget-vbox", has_text="Invitation link")
    button = form.get_by_role("button", name="Hand in")
    button.click()
    shows(form, "Fill in both")
    form.get_by_label("Invitation link").fill(invitation)
    button.click()
    shows(form, "Nothing was handed in")
    assert form.get_by_label("Invitation link").input_value() == ""

    command(page, "docmanager:save")
    button.dblclick()
    shows(form, "10 / 10")
    run_cell(page, "layerlab.connect()")  # the kernel has then seen both clicks
    command(page, "docmanager:save")
    with layerlab.connect(invitation) as lab:
        assert [card.score for card in lab.attempts("linear-layer")] == [10]
    assert invitation not in (folder / "work" / name).read_text(encoding="utf-8")
    page.close()
