import html
import math
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layerlab
import outside
from layerlab import GELU, LeakyReLU, Linear, ReLU, Sigmoid, Softmax, Step, Tanh, notebook
from layerlab.notebook.chart import Axis, Chart
from layerlab.notebook.curves import curve

POINTS = np.random.default_rng(0).uniform(-1, 1, (50, 2))
TARGETS = POINTS.sum(axis=1, keepdims=True) > 0


def words(markup):
    """What a reader sees. Parsing it proves that it is well formed."""
    root = ElementTree.fromstring(re.sub("<style>.*</style>", "", markup, flags=re.DOTALL))
    assert not re.search(r"\b(nan|inf)\b", markup)
    return " ".join(root.itertext())


def trained(lab, activation, bias):
    return notebook.train([Linear.from_arrays([[0.5, -0.5]], [bias]), activation], POINTS, TARGETS, steps=40, lab=lab)


def test_curves_are_the_activation_and_its_slope(lab):
    z = np.array([-2.0, 0.5])
    assert np.allclose(curve(lab, Tanh(), z), [z, np.tanh(z), 1 / np.cosh(z) ** 2])
    share = np.exp(z) / (np.exp(z) + 2)
    assert np.allclose(curve(lab, Softmax(), z), [z, share, share * (1 - share)])


def test_every_activation_is_drawn(lab):
    shown = words(notebook.activations(lab=lab).html())
    for name in ("Step", "Sigmoid", "Tanh", "ReLU", "LeakyReLU(0.1)", "GELU", "GELU (tanh)", "SiLU", "Softmax"):
        assert name in shown


def test_only_gelu_has_two_slopes_for_one_output(lab):
    assert "two slopes" not in words(notebook.slope_from_output(Sigmoid(), Tanh(), ReLU(), Step(), lab=lab).html())
    shown = words(notebook.slope_from_output(GELU(), lab=lab).html())
    twins = curve(lab, GELU(), [-float(z) for z in re.findall(r"z ≈ −([\d.]+)", shown)])
    assert twins.a[0] == pytest.approx(twins.a[1], abs=0.005) and twins.slope[0] < 0 < twins.slope[1]


def test_step_and_a_dead_relu_get_no_gradient_and_the_others_learn(lab):
    for stuck in (trained(lab, Step(), 0), trained(lab, ReLU(), -2)):
        assert set(stuck.gradient_sizes) == {0} and len(set(stuck.losses)) == 1
    for run in (trained(lab, Sigmoid(), 0), trained(lab, LeakyReLU(0.1), -2)):
        assert run.losses[-1] < run.losses[0] / 2


def test_a_training_step_follows_the_gradient(lab):
    net = [Linear.from_arrays([[2.0]]), Linear.from_arrays([[3.0]], [1.0])]
    run = notebook.train(net, [[1.0]], [[6.0]], steps=1, rate=0.1, lab=lab)
    assert (run.losses, run.gradient_sizes) == ([1], [pytest.approx(math.hypot(6, 4, 2))])
    assert np.allclose([run.net[0].weight[0], run.net[1].weight[0], run.net[1].bias], [[1.4], [2.6], [0.8]])


def test_spread_draws_a_signal_and_a_gradient_that_grow_tenfold_a_layer(lab):
    figure = notebook.spread({"tenfold": [Linear.from_arrays(10 * np.eye(2))] * 4}, POINTS, lab=lab)
    lines = re.findall(r'd="([^"]*)" fill="none" stroke="#3b', figure.html())
    forward, backward = (np.diff(np.array(re.findall(r" ([\d.]+)", line), float)) for line in lines)
    assert len(forward) == len(backward) == 4
    assert np.allclose(forward, -44, atol=3) and np.allclose(backward, 44, atol=3)  # four decades in 200 pixels


def test_detectors_frame_the_row_that_matches(lab):
    figure = notebook.detectors(Linear.from_arrays(np.eye(4), [0, 0, 0.5, 0]), [[0, 0], [2, 0]], lab=lab)
    assert words(figure.html()).startswith("row 0 0.0 row 1 0.0 row 2 2.5 row 3 0.0")
    assert re.findall(r'<div class="lf-best">([^<]*)', figure.html()) == ["row 2"]


def test_names_stay_text(lab):
    name = '<img src="x"> & co'
    assert name in words(notebook.learning({name: trained(lab, Step(), 0)}).html())
    assert name in words(notebook.pictures(np.ones(4), [name]).html())


def test_figures_follow_the_language_and_can_be_saved(lab, monkeypatch, tmp_path):
    monkeypatch.setenv("LAYERLAB_LANG", "en")
    notebook.use_language("zh")
    notebook.saturation(lab=lab).save(tmp_path / "figure.html")
    assert "梯度" in (tmp_path / "figure.html").read_text(encoding="utf-8")
    with pytest.raises(layerlab.Error, match="Cannot write"):
        notebook.pictures([0]).save(tmp_path / "absent" / "figure.html")


@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([math.nan, math.inf])), st.booleans())
def test_any_series_can_be_drawn(values, log):
    chart = Chart(Axis(0, len(values) + 1), Axis.around(values, log=log))
    chart.line(range(len(values)), values, "red")
    assert 1 <= len(chart.y.ticks(6)) <= 7
    assert not re.search(r"\b(nan|inf)\b", chart.panel("title"))


@pytest.mark.parametrize(
    ("call", "saying"),
    [
        (lambda lab: notebook.activations(lab, lab=lab), "Expected an activation"),
        (lambda lab: notebook.activations(lab="host:1"), r"layerlab.connect\(\)"),
        (lambda lab: notebook.playground(activation=Softmax(), lab=lab), "One neuron takes"),
        (lambda lab: notebook.detectors(Linear(4, 2)), "with weights"),
        (lambda lab: notebook.pictures(np.ones((2, 5))), r"square.*\(2, 5\)"),
        (lambda lab: notebook.learning([]), "Name what is compared"),
        (lambda lab: notebook.train(Linear(2, 1), POINTS, TARGETS, lab=lab), "weight"),
        (lambda lab: notebook.boundaries({"a": ReLU()}, POINTS, [0, 1], lab=lab), "2 targets"),
        (lambda lab: notebook.use_language("fr"), '"en" or "zh"'),
    ],
)
def test_bad_arguments_are_explained(lab, call, saying):
    with pytest.raises(layerlab.InvalidInput, match=saying):
        call(lab)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(layerlab.Error, match=r"needs ipywidgets.*\[notebook\]"):
        notebook.playground()


@pytest.mark.slow
class TestWithTheExtra:
    @pytest.fixture(autouse=True)
    def _extra(self):
        for name in ("ipywidgets", "contourpy"):
            outside.package(name)

    def test_the_playground_at_the_ends_of_its_sliders(self, lab):
        _, choice, middle, charts = notebook.playground(lab=lab).children
        for values, z in (((3, 3, 3, 3, 5), "23.00"), ((3, 3, -3, -3, -5), "−23.00"), ((1, 1, 0, 0, 0), "0.00")):
            for slider, value in zip(middle.children[0].children, values, strict=True):
                slider.value = value
            for name in choice.options:
                choice.value = name
                assert f"=  {z} a = f(z)" in words(charts.value)

    def test_step_does_not_fire_on_a_rounding_error(self):
        charts = notebook.playground(x1=1, x2=1, w1=0.1, w2=0.2, b=-0.3, activation=Step()).children[-1]
        assert re.findall(r'data-name="\w">([^<]*)', charts.value) == ["0.00", "0.000"]

    def test_a_start_beyond_a_slider_is_refused(self, lab):
        with pytest.raises(layerlab.InvalidInput, match="w₁ goes from -3 to 3, not 7"):
            notebook.playground(w1=7, lab=lab)

    def test_a_lost_server_leaves_no_old_numbers(self):
        with layerlab.connect() as lab:
            _, choice, _, charts = notebook.playground(lab=lab).children
        choice.value = "ReLU"
        assert "closed" in html.unescape(charts.value) and "data-name" not in charts.value

    def test_the_grid_scales_then_shears_then_rotates(self, lab):
        _, controls, view = notebook.transformation(lab=lab).children
        sliders = [slider for column in controls.children for slider in column.children]
        for slider, value in zip(sliders, (90, 1, 0.5, 2, -1, -3), strict=True):
            slider.value = value
        assert "0.00 2.00 1.00 −1.00 x + 0.50 −3.00" in words(view.value)

    def test_only_a_network_with_an_activation_learns_xor(self, lab):
        points, targets = notebook.xor()

        def learnt(*between):
            start = lab.init([Linear(2, 8), *between, Linear(8, 1), Sigmoid()])
            return notebook.train(start, points, targets, loss="binary_cross_entropy", lab=lab).net

        figure = notebook.boundaries({"flat": learnt(), "bent": learnt(Tanh())}, points, targets, lab=lab)
        flat, bent = map(int, re.findall(r"(\d+)% right", words(figure.html())))
        assert flat <= 76 and bent >= 98
