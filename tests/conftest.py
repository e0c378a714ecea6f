import os

import pytest
from hypothesis import settings

import layerlab
import outside

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The developer's own settings must not reach the servers and commands that tests start.
for name in [name for name in os.environ if name.startswith("LAYERLAB_")]:
    del os.environ[name]
os.environ["LAYERLAB_LANG"] = "en"


@pytest.fixture(scope="session")
def lab():
    """A connection to a real private server."""
    with layerlab.connect() as connection:
        yield connection


@pytest.fixture(scope="module")
def browser():
    outside.package("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=outside.program("chromium"))
