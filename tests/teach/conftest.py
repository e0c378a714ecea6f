import pytest
from click.testing import CliRunner

from layerlab.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the `layerlab` command in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, link=None, status=0, typed=None):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), input=typed, env={"LAYERLAB_ADDRESS": link}, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    return run
