"""torch.distributed.rpc. The argument is `shared-memory` or `tcp`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial

import torch
from benchmarks.contenders.kernels import KERNELS, compute
from benchmarks.contenders.timing import Way, checked, take_orders
from benchmarks.contenders.work import Array
from torch.distributed import rpc


def answer(kernel: str, size: str, *tensors: torch.Tensor) -> list[torch.Tensor]:
    return [torch.from_numpy(array) for array in compute(kernel, size, *[tensor.numpy() for tensor in tensors])]


def call(kernel: str, size: str, *arrays: Array) -> list[Array]:
    return [tensor.numpy() for tensor in rpc.rpc_sync("server", answer, (kernel, size, *map(torch.from_numpy, arrays)))]


def many(kernel: str, inputs: Sequence[Array]) -> list[Array]:
    futures = [rpc.rpc_async("server", answer, (kernel, "S", torch.from_numpy(x))) for x in inputs]
    return [future.wait()[0].numpy() for future in futures]


def join(name: str, transport: str, folder: str) -> None:
    os.environ.update(TP_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
    only_tcp = {"_transports": ["uv"], "_channels": ["basic"]} if transport == "tcp" else {}
    # One thread keeps its caches and its OpenMP team warm, where the default 16 would take turns.
    options = rpc.TensorPipeRpcBackendOptions(init_method=f"file://{folder}/store", num_worker_threads=1, **only_tcp)
    rpc.init_rpc(name, rank=int(name == "server"), world_size=2, rpc_backend_options=options)


def main(transport: str, folder: str = "") -> None:
    if folder:
        join("server", transport, folder)
        sys.stdin.read()
        return
    folder = tempfile.mkdtemp()
    with subprocess.Popen([sys.executable, "-m", __spec__.name, transport, folder], stdin=subprocess.PIPE):
        join("client", transport, folder)
        ways = {f"{transport}, {kernel}": Way(partial(call, kernel), partial(many, kernel)) for kernel in KERNELS}
        take_orders(checked(ways))


if __name__ == "__main__":
    main(*sys.argv[1:])
