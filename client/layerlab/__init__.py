"""Compute, check and grade a neural network's first layers. Start with `layerlab.connect()`."""

# Names load when first used: the sandbox imports this package, and must get neither gRPC nor the wait for it.
import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from layerlab import aio
    from layerlab.connecting import connect
    from layerlab.errors import Error, InvalidInput, Timeout, Unavailable
    from layerlab.lab import Lab
    from layerlab.layers import GELU, LeakyReLU, Linear, ReLU, Sigmoid, SiLU, Softmax, Step, Tanh

__all__ = [
    "GELU",
    "Error",
    "InvalidInput",
    "Lab",
    "LeakyReLU",
    "Linear",
    "ReLU",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Step",
    "Tanh",
    "Timeout",
    "Unavailable",
    "aio",
    "connect",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("aio", "notebook"):
            return importlib.import_module(f"layerlab.{name}")
        if name in __all__:
            for home in ("errors", "connecting", "layers", "lab"):
                if found := getattr(importlib.import_module(f"layerlab.{home}"), name, None):
                    globals()[name] = found
                    return found
        raise AttributeError(f"module 'layerlab' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
