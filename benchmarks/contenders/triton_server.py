"""Triton Inference Server with its Python backend, called through its own gRPC client."""

import os
import queue
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmarks.contenders.kernels import KERNELS
from benchmarks.contenders.timing import Way, checked, take_orders
from benchmarks.contenders.work import SIZES, Array
from tritonclient import grpc as triton

# The inputs' names say what to do, which costs less than a model and a process for each case.
_CASES = {f"{number}{size}": (kernel, size) for number, kernel in enumerate(KERNELS) for size in SIZES}
_NAMES = {case: name for name, case in _CASES.items()}
_MODEL = f"""
import sys
sys.path += {sys.path}

import triton_python_backend_utils as utils
from benchmarks.contenders.kernels import compute

CASES = {_CASES}

class TritonPythonModel:
    def execute(self, requests):
        return [self.answer(request.inputs()) for request in requests]

    def answer(self, inputs):
        inputs.sort(key=utils.Tensor.name)
        arrays = compute(*CASES[inputs[0].name()], *[tensor.as_numpy() for tensor in inputs])
        return utils.InferenceResponse([utils.Tensor(name, array) for name, array in zip("abc", arrays)])
"""
_CONFIG = """
backend: "python"
instance_group [{kind: KIND_CPU}]
output [{name: "a" data_type: TYPE_FP32 dims: [-1, -1]}]
output [{name: "b" data_type: TYPE_FP32 dims: [-1, -1]}]
output [{name: "c" data_type: TYPE_FP32 dims: [-1]}]
""" + "".join(
    f'input [{{name: "{name}" data_type: TYPE_FP32 dims: [-1, -1] optional: true}}]\n' for name in [*_CASES, "grad"]
)


def start(folder: Path, port: int) -> subprocess.Popen[bytes]:
    packages = Path(sysconfig.get_path("purelib"))
    home, backend = packages / "pytriton/tritonserver", folder / "backends/python"
    backend.mkdir(parents=True)
    stub = home / "python_backend_stubs" / sysconfig.get_python_version() / "triton_python_backend_stub"
    for path in [*(home / "backends/python").iterdir(), stub]:
        (backend / path.name).symlink_to(path)
    (folder / "models/layer/1").mkdir(parents=True)
    (folder / "models/layer/1/model.py").write_text(_MODEL)
    (folder / "models/layer/config.pbtxt").write_text(_CONFIG)
    flags = [
        *(f"--model-repository={folder}/models", f"--backend-directory={backend.parent}"),
        *("--grpc-address=127.0.0.1", f"--grpc-port={port}", "--allow-http=false", "--allow-metrics=false"),
        *("--disable-auto-complete-config", "--log-info=false", "--log-warning=false", "--exit-timeout-secs=1"),
        f"--backend-config=python,shm-default-byte-size={64 << 20}",
    ]
    this_python = {
        "PYTHONHOME": sys.base_prefix,
        "LD_LIBRARY_PATH": f"{sysconfig.get_config_var('LIBDIR')}:{packages}/nvidia_pytriton.libs",
    }
    return subprocess.Popen([home / "bin/tritonserver", *flags], env=os.environ | this_python, stdout=sys.stderr)


class Client:
    def __init__(self, port: int, server: subprocess.Popen[bytes]) -> None:
        while server.poll() is None:
            self._client = triton.InferenceServerClient(f"127.0.0.1:{port}")
            with suppress(triton.InferenceServerException):
                if self._client.is_model_ready("layer"):
                    break
            time.sleep(0.2)
        else:
            raise SystemExit("Triton did not start.")
        self._replies: queue.SimpleQueue[triton.InferResult] = queue.SimpleQueue()
        self._client.start_stream(lambda result, error: self._replies.put(result or error))

    def unary(self, kernel: str, size: str, *arrays: Array) -> list[Array]:
        return _arrays(self._client.infer("layer", _inputs(kernel, size, arrays)), len(arrays))

    def stream(self, kernel: str, size: str, *arrays: Array) -> list[Array]:
        self._client.async_stream_infer("layer", _inputs(kernel, size, arrays))
        return _arrays(self._replies.get(), len(arrays))

    def many(self, kernel: str, inputs: Sequence[Array]) -> list[Array]:
        for x in inputs:
            self._client.async_stream_infer("layer", _inputs(kernel, "S", [x]))
        return [self._replies.get().as_numpy("a") for _ in inputs]


def _inputs(kernel: str, size: str, arrays: Sequence[Array]) -> list[triton.InferInput]:
    named = zip((_NAMES[kernel, size], "grad"), arrays, strict=False)
    return [triton.InferInput(name, array.shape, "FP32").set_data_from_numpy(array) for name, array in named]


def _arrays(result: triton.InferResult, inputs: int) -> list[Array]:
    return [result.as_numpy(name) for name in ("a" if inputs == 1 else "abc")]


def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = Client(port, start(Path(tempfile.mkdtemp()), port))
    ways = {
        f"{name}, {kernel}": Way(partial(call, kernel), partial(client.many, kernel))
        for name, call in {"unary": client.unary, "stream": client.stream}.items()
        for kernel in KERNELS
    }
    take_orders(checked(ways))


if __name__ == "__main__":
    main()
