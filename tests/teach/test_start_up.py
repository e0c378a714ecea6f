"""What must not be imported, for a command to start quickly."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("statement", "heavy"),
    [("from layerlab import connect", {"numpy", "grpc"}), ("import layerlab_server.rpc.practice", {"sqlalchemy"})],
)
def test_heavy_libraries_wait_until_they_are_needed(statement, heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"{statement}; import sys; print(*sys.modules)"], text=True)
    assert not heavy & set(loaded.split())
