import json
import subprocess
from pathlib import Path

import pytest

import outside
from servers import serve

EXAMPLE = Path(__file__).parents[2] / "examples" / "grpcurl" / "call.sh"


@pytest.mark.slow
def test_grpcurl_calls_all_three_through_reflection(tmp_path):
    outside.program("grpcurl")
    with serve(tmp_path) as server:
        printed = subprocess.check_output([outside.program("sh"), EXAMPLE, server.address], text=True)
    count, forward, backward = json.loads("[" + printed.replace("}\n{", "},{") + "]")
    assert [layer["total"] for layer in count["layers"]] == ["100480", "8256", "650"]
    assert forward["output"]["values"] == [0, 4.5]
    assert backward["grad_input"]["values"] == [2, 1, 0]
    assert [grad["values"] for grad in backward["grad_params"]] == [[0, 0, 0, 1, 2, 3], [0, 1]]
