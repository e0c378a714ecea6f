"""Both ways to install, each in a fresh environment, far from the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

import outside
from learner_code import RELU

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]

COMPUTE = """
import sys, layerlab, layerlab_server
assert layerlab.__file__.startswith(sys.prefix) and layerlab_server.__file__.startswith(sys.prefix)
with layerlab.connect() as lab:
    print(lab.forward([layerlab.Linear.from_arrays([[1, 2], [-3, -4]], [1, 1]), layerlab.ReLU()], [1, 1]).tolist())
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", ROOT, cwd=folder)
    return next(folder.glob("layerlab-*.whl"))


@pytest.fixture
def git():
    if not (ROOT / ".git").exists():
        outside.lacking("this is not a git checkout")
    return outside.program("git")


@pytest.fixture
def repository(git):
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_holds_every_file_of_both_packages(wheel, git):
    tracked = run(git, "ls-files", "client/layerlab", "server/layerlab_server", cwd=ROOT).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) >= {path.partition("/")[2] for path in tracked} != set()


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_an_install_works_outside_the_checkout(source, request, tmp_path):
    venv.create(tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    install = ["install", "--no-compile", "--constraint", ROOT / "constraints.txt", request.getfixturevalue(source)]
    run(*PIP, "--python", tmp_path / "env", *install, cwd=tmp_path)

    assert json.loads(run(programs / "python", "-c", COMPUTE, cwd=tmp_path)) == [4, 0]
    assert "109,386" in run(programs / "layerlab", "params", "784", "128", "64", "10", cwd=tmp_path)

    (tmp_path / "mine.py").write_text(RELU)
    assert "relu" in run(programs / "layerlab", "check", "mine.py", cwd=tmp_path).lower()

    # This one needs the database's migrations, which are files that no module imports.
    link = run(programs / "layerlab-server", "token", "create", "first", "--data-dir", "data", cwd=tmp_path)
    assert link.startswith("layerlab://")
