"""What the peers' servers compute with. They may use layerlab's own GELU, so that only the serving differs."""

import functools
import os

import numpy as np
import torch
from benchmarks.contenders.work import Array, work
from threadpoolctl import threadpool_limits

from layerlab_server.core import activations

KERNELS = ("numpy, one thread", "numpy, all threads", "torch, one thread", "torch, all threads")


def compute(kernel: str, size: str, x: Array, grad_output: Array | None = None) -> list[Array]:
    """Like layerlab's, a backward call takes the input again and returns all three gradients."""
    _set_threads(kernel)
    return (_torch if kernel.startswith("torch") else _numpy)(size, x, grad_output)


@functools.lru_cache(1)
def _set_threads(kernel: str) -> None:
    threads = 1 if kernel.endswith("one thread") else os.cpu_count() or 1
    threadpool_limits(threads, "blas")
    torch.set_num_threads(threads)


def _numpy(size: str, x: Array, grad_output: Array | None) -> list[Array]:
    weight, bias, activation, *_ = work(size)
    z = x @ weight.T
    z += bias
    if grad_output is None:
        return [np.maximum(z, 0) if activation == "relu" else activations.activation(activation).forward(z)]
    grad = grad_output * (z > 0) if activation == "relu" else activations.activation("gelu").backward(z, grad_output)
    return [grad @ weight, grad.T @ x, grad.sum(axis=0)]


def _torch(size: str, x: Array, grad_output: Array | None) -> list[Array]:
    weight, bias, activation, *_ = work(size)
    inputs, weights = torch.from_numpy(x), torch.from_numpy(weight)
    z = torch.nn.functional.linear(inputs, weights, torch.from_numpy(bias))
    if grad_output is None:
        return [getattr(torch.nn.functional, activation)(z).numpy()]
    upstream = torch.from_numpy(grad_output)
    grad = upstream * (z > 0) if activation == "relu" else torch.ops.aten.gelu_backward(upstream, z)
    return [(grad @ weights).numpy(), (grad.T @ inputs).numpy(), grad.sum(0).numpy()]
