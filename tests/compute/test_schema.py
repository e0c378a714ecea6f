import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import outside

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BASELINE = "proto/baseline.binpb"


def buf(*arguments, cwd=ROOT):
    return subprocess.run([outside.program("buf"), *arguments], cwd=cwd, capture_output=True, text=True)


def test_the_schema_is_clean():
    linted = buf("lint")
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_no_client_of_the_published_schema_breaks():
    compared = buf("breaking", "--against", BASELINE)
    assert compared.returncode == 0, compared.stdout + compared.stderr


def test_the_baseline_guards_every_field():
    compared = buf("breaking", BASELINE, "--against", ".")
    assert compared.returncode == 0, f"The schema has grown: run `make proto-baseline`.\n{compared.stdout}"


def test_the_baseline_catches_a_renumbered_field(tmp_path):
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    schema = shutil.copytree(ROOT / "proto", tmp_path / "proto") / "layerlab/v1/compute.proto"
    schema.write_text(schema.read_text().replace("Tensor output = 1;", "Tensor output = 2;"))
    assert "ForwardResponse" in buf("breaking", "--against", BASELINE, cwd=tmp_path).stdout


def test_the_stubs_are_not_stale(tmp_path):
    def stubs(root):
        return {path.name: path.read_text() for path in (root / "client/layerlab/v1").glob("*_pb2*")}

    for folder in ("proto", "requirements"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "client").mkdir()
    command = [outside.program("make"), "-f", ROOT / "Makefile", "proto", f"PYTHON={sys.executable}"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert stubs(tmp_path) == stubs(ROOT), "run `make proto`"


@pytest.mark.parametrize(
    ("packages", "version"),
    [
        (["protobuf==5.29.*", "grpcio-health-checking==1.71.*", "grpcio-reflection==1.71.*"], "5.29."),
        (["protobuf", "grpcio-health-checking", "grpcio-reflection"], ""),
    ],
    ids=["as hosted notebooks pin it", "newest"],
)
def test_the_stubs_and_the_server_work_under_protobuf(tmp_path, packages, version):
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", tmp_path, *packages], check=True)
    source = """
import importlib, pkgutil, google.protobuf, layerlab.v1, numpy
for stub in pkgutil.iter_modules(layerlab.v1.__path__):
    importlib.import_module(f"layerlab.v1.{stub.name}")
with layerlab.connect() as lab:
    net = lab.upload(lab.init([layerlab.Linear(600, 600), layerlab.ReLU()]))
    assert lab.backward(net, numpy.ones(600), lab.forward(net, numpy.ones(600))).input.any()
print(google.protobuf.__version__, google.protobuf.__file__)
"""
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    used = subprocess.run([sys.executable, "-c", source], env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert used.startswith(version)
    assert str(tmp_path) in used
