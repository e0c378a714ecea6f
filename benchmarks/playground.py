"""How far the playground trails a dragged slider, in real JupyterLab in Chromium."""

import shutil
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from benchmarks.figures import duration, table
from benchmarks.peers import ROOT

import layerlab
from layerlab.notebook import playground

# Notes when the slider reaches each b, and the first frame that shows each b. At the start, z is b + 1.5.
WATCH = """slider => {
    const read = element => parseFloat(element.textContent.replace("−", "-"))
    const readout = slider.querySelector(".widget-readout")
    Object.assign(window, {moved: [], drawn: []})
    new MutationObserver(() => moved.push([performance.now(), read(readout)])).observe(readout, {childList: true})
    const frame = () => {
        drawn.push([performance.now(), read(document.querySelector("[data-name=z]")) - 1.5])
        requestAnimationFrame(frame)
    }
    frame()
}"""


def run() -> None:
    if not (find_spec("playwright") and find_spec("jupyterlab") and shutil.which("chromium")):
        print("Left out: it needs Chromium, and what `make test-slow` installs.\n")
        return
    times = {"One redraw in Python, with its calls": _redraws(), "From the slider to the frame": _lags()}
    rows = [[name, *map(duration, np.percentile(seconds, [50, 95]))] for name, seconds in times.items()]
    table(["Playground", "Median", "95th percentile"], rows)


def _redraws() -> list[float]:
    with layerlab.connect() as lab:
        slider = playground(lab=lab).children[2].children[0].children[-1]
        times = []
        for value in np.linspace(-5, 5, 200):
            start = time.perf_counter()
            slider.value = value
            times.append(time.perf_counter() - start)
    return times


def _lags() -> list[float]:
    """For each value in a sweep of b, the time until a frame shows it or a later one."""
    sys.path.append(str(ROOT / "tests"))
    from playwright.sync_api import sync_playwright

    from notebooks.jupyter import jupyterlab, opened, run_cell

    with tempfile.TemporaryDirectory() as folder, jupyterlab(Path(folder)) as address, sync_playwright() as playwright:
        page, _ = opened(playwright.chromium.launch(executable_path=shutil.which("chromium")), address)
        run_cell(page, "layerlab.connect()")
        run_cell(page, "notebook.playground")
        slider = page.locator(".widget-slider").last
        slider.get_by_role("slider").hover()
        track = slider.locator(".noUi-base").bounding_box()
        page.mouse.down()
        page.mouse.move(track["x"] - 5, track["y"])
        page.wait_for_timeout(3000)
        slider.evaluate(WATCH)
        page.mouse.move(track["x"] + track["width"] + 5, track["y"], steps=100)  # one step a frame
        page.wait_for_function("drawn.at(-1)[1] === 5")
        moved, drawn = page.evaluate("[moved, drawn]")
    return [(next(at for at, shown in drawn if at >= when and shown >= b - 0.01) - when) / 1000 for when, b in moved]
