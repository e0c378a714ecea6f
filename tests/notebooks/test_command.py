import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from layerlab.cli import main
from notebooks.lessons import FOLDER, ROOT, STEMS

NAMES = {"linear-layer.toml", *(stem + suffix for stem in STEMS for suffix in (".ipynb", ".zh.ipynb"))}


def notebooks(*arguments, **env):
    return CliRunner().invoke(main, ["notebooks", *map(str, arguments)], env=env, catch_exceptions=False)


def test_work_is_never_overwritten_and_a_deleted_file_comes_back(tmp_path):
    folder = tmp_path / "layerlab-notebooks"
    assert str(folder) in notebooks("--copy-only", HOME=str(tmp_path), USERPROFILE=str(tmp_path)).output
    (folder / "1-one-neuron.ipynb").write_text("my work")
    (folder / "2-linear-layer.ipynb").unlink()
    assert notebooks("--copy-only", "--folder", folder).exit_code == 0
    assert {path.name for path in folder.iterdir()} == NAMES
    assert (folder / "1-one-neuron.ipynb").read_text() == "my work"
    assert (folder / "2-linear-layer.ipynb").read_bytes() == (FOLDER / "2-linear-layer.ipynb").read_bytes()


def test_a_folder_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    result = notebooks("--copy-only", "--folder", tmp_path / "file/below")
    assert result.exit_code == 2 and "Choose another with --folder" in result.output


def test_a_bare_folder_is_not_handed_to_jupyterlab():
    assert "use --folder" in notebooks("lessons").output


def test_without_the_extra_nothing_is_copied(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", None)
    result = notebooks("--folder", tmp_path)
    assert result.exit_code == 2 and "[notebook]" in result.output and not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_wheel_carries_the_lessons(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True)
    command = [sys.executable, "-c", "from layerlab.cli import main; main()", "notebooks", "--copy-only", "--folder"]
    subprocess.run([*command, work], env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    assert {path.name for path in work.iterdir()} == NAMES
