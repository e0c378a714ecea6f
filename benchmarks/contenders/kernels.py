"""What the peers' servers compute with. They may use layerlab's own GELU, and may mix libraries."""

import functools
import os

import numpy as np
import torch
from benchmarks.contenders.work import Array, transposed_weight, work
from threadpoolctl import threadpool_limits

from layerlab_server.core import activations

KERNELS = tuple(
    f"{libraries}, {threads}"
    for libraries in ("numpy", "torch", "numpy + torch's GELU")
    for threads in ("one thread", "all threads")
)


def compute(kernel: str, size: str, x: Array, grad_output: Array | None = None) -> list[Array]:
    """Like layerlab's, a backward call takes the input again and returns all three gradients."""
    _set_threads(kernel)
    if kernel.startswith("torch"):
        return _torch(size, x, grad_output)
    weight, bias, activation, *_ = work(size)
    z = x @ transposed_weight(size)
    z += bias
    if activation == "relu":
        result = np.maximum(z, 0) if grad_output is None else grad_output * (z > 0)
    elif "torch" in kernel:
        result = _torch_activation(activation, torch.from_numpy(z), grad_output).numpy()
    else:
        gelu = activations.activation(activation)
        result = gelu.forward(z) if grad_output is None else gelu.backward(z, grad_output)
    return [result] if grad_output is None else [result @ weight, result.T @ x, result.sum(axis=0)]


@functools.lru_cache(1)
def _set_threads(kernel: str) -> None:
    """Only the library of the products gets several, or two pools would spin against each other."""
    threads = 1 if kernel.endswith("one thread") else os.cpu_count() or 1
    threadpool_limits(threads, "blas")
    torch.set_num_threads(threads if kernel.startswith("torch") else 1)


def _torch(size: str, x: Array, grad_output: Array | None) -> list[Array]:
    weight, bias, activation, *_ = work(size)
    inputs, weights = torch.from_numpy(x), torch.from_numpy(weight)
    z = torch.nn.functional.linear(inputs, weights, torch.from_numpy(bias))
    result = _torch_activation(activation, z, grad_output)
    results = [result] if grad_output is None else [result @ weights, result.T @ inputs, result.sum(0)]
    return [tensor.numpy() for tensor in results]


def _torch_activation(name: str, z: torch.Tensor, grad_output: Array | None) -> torch.Tensor:
    if grad_output is None:
        return getattr(torch.nn.functional, name)(z)
    upstream = torch.from_numpy(grad_output)
    return upstream * (z > 0) if name == "relu" else torch.ops.aten.gelu_backward(upstream, z)
