import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import outside
from servers import serve

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The example, installed beside the .proto files and nothing else of ours."""
    root = tmp_path_factory.mktemp("node")
    shutil.copytree(ROOT / "proto", root / "proto")
    folder = root / "examples" / "node"
    shutil.copytree(ROOT / "examples" / "node", folder, ignore=shutil.ignore_patterns("node_modules"))
    subprocess.run([outside.program("npm"), "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def link(example):
    with serve(example / "server", "--public-host", "localhost") as server:
        (example / "server.pem").write_text(server.run("certificate").stdout)
        link = server.link()
        assert urlsplit(link).port == server.port
        yield link


def client(example, link, *arguments):
    command, environment = [outside.program("node"), "client.js", *arguments], os.environ | {"LAYERLAB_ADDRESS": link}
    return subprocess.run(command, cwd=example, env=environment, capture_output=True, text=True)


def test_it_computes_over_tls_with_a_token(example, link):
    done = client(example, link, "server.pem")
    assert done.returncode == 0, done.stderr
    shown = {name: json.loads(value) for name, value in (line.split(": ", 1) for line in done.stdout.splitlines())}
    assert shown.pop("an input that is too short").startswith("INVALID_ARGUMENT (SHAPE_MISMATCH): ")
    assert shown == {
        "parameters": 8,
        "output": {"shape": [2, 2], "values": [0, 4.5, 2.5, 17.5]},
        "grad input": {"shape": [2, 3], "values": [2, 1, 0, 3, 1, -1]},
        "grad weight": {"shape": [2, 3], "values": [6, 5, 4, 7, 7, 7]},
        "grad bias": {"shape": [2], "values": [1, 2]},
    }


def test_a_wrong_token_is_refused(example, link):
    done = client(example, link.replace("@", "x@"), "server.pem")
    assert (done.returncode, done.stdout) == (1, "")
    assert "UNAUTHENTICATED" in done.stderr


def test_the_server_is_not_trusted_without_its_certificate(example, link):
    done = client(example, link)
    assert (done.returncode, done.stdout) == (1, "")
    assert "certificate" in done.stderr
