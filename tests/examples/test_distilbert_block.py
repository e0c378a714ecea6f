import os
import subprocess
import sys
from pathlib import Path

import pytest

import outside
from servers import serve

EXAMPLE = Path(__file__).parents[2] / "examples" / "distilbert_block.py"


@pytest.mark.slow
def test_the_output_and_all_five_gradients_match_pytorch(tmp_path):
    for name in ("torch", "huggingface_hub", "safetensors"):
        outside.package(name)
    with serve(tmp_path) as server:
        environment = os.environ | {"LAYERLAB_ADDRESS": server.address}
        done = subprocess.run([sys.executable, EXAMPLE], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for dtype, bound in ("float32", 1e-5), ("float64", 1e-12):
        errors = [float(line.split()[-1]) for line in done.stdout.splitlines() if line.startswith(dtype)]
        assert len(errors) == 6
        assert max(errors) <= bound
