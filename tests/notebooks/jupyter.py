"""A real JupyterLab, started as a learner starts it, and a page that shows one of its notebooks."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from servers import until

COMMAND = str(Path(sys.executable).with_name("layerlab"))
PATIENCE = 120_000


@contextmanager
def jupyterlab(folder, *options):
    """Gives the address, with its token. The notebooks are in `folder / "work"`."""
    homes = {name: str(folder / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")}
    flags = "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"
    log = folder / "log"
    with log.open("w") as file:
        arguments = [COMMAND, "notebooks", "--folder", folder / "work", *options, *flags]
        process = psutil.Popen(arguments, stdin=subprocess.DEVNULL, stderr=file, env=os.environ | homes)
    try:
        until(lambda: "to stop this server" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+", log.read_text())[0]
    finally:
        process.terminate()
        process.wait(60)


def opened(browser, address, name=None, **options):
    """Returns the page, and a list of whatever it asks of another host. Such requests are not sent."""
    page, elsewhere = browser.new_page(viewport={"width": 1280, "height": 1000}, **options), []
    page.set_default_timeout(PATIENCE)
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: (elsewhere.append(route.request.url), route.abort())
    )
    page.goto(urlsplit(address)._replace(path=f"/lab/tree/{name}").geturl() + "&reset" if name else address)
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'")
    return page, elsewhere


def command(page, name, **arguments):
    page.evaluate("async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments])


def run_cell(page, holding, typed=None):
    """Runs the first code cell that holds this text, with `typed` in place of its code, and waits for it."""
    page.evaluate(
        """([holding, typed]) => {
            const notebook = jupyterapp.shell.currentWidget.content
            notebook.activeCellIndex = notebook.widgets.findIndex(
                cell => cell.model.type === "code" && cell.model.sharedModel.getSource().includes(holding))
            if (typed) notebook.activeCell.model.sharedModel.setSource(typed)
            return notebook.scrollToItem(notebook.activeCellIndex, "start")
        }""",
        [holding, typed],
    )
    command(page, "notebook:run-cell")


def drag(page, slider, pixels):
    handle = slider.get_by_role("slider")
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + pixels, box["y"], steps=20)
    page.mouse.up()
