"""In what form does the code take its data? Cases have samples in rows; a form converts there and back."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerlab.harness.calling.paths import as_array
from layerlab.tensors import Array

BATCHES = ("rows", "columns")
SINGLES = ("vector", "row", "column")


@dataclass(frozen=True)
class Form:
    samples: str  # one of BATCHES or SINGLES, or "scalar", or "flat": one number for each sample, in a vector
    data: str = "numpy"  # or "lists", "torch", "torch64"

    @property
    def conventions(self) -> dict[str, str]:
        samples = "one" if self.samples in SINGLES else self.samples.replace("flat", "rows")
        return {"samples": samples, "data": self.data.removesuffix("64")}

    def pieces(self, x: Array) -> list[Any] | None:
        """An index for each separate call, or None when one call takes it all."""
        if self.samples == "scalar":
            return list(np.ndindex(x.shape))
        return list(range(len(x))) if self.samples in SINGLES and x.ndim > 1 else None

    def give(self, array: Array, learning: bool = False) -> Any:
        """A piece of a case as the learner's code takes it."""
        if self.samples == "scalar" or array.ndim == 0:
            return array.item()
        if self.samples == "columns":
            array = array.T
        elif self.samples == "flat":
            array = array.ravel()
        elif self.samples in ("row", "column"):
            array = array[None] if self.samples == "row" else array[:, None]
        return self.hold(array, learning)

    def hold(self, array: Array, learning: bool = False) -> Any:
        """A fresh copy in the learner's kind of container."""
        if self.data == "numpy":
            return array.copy()
        if self.data == "lists":
            return array.tolist()
        torch = importlib.import_module("torch")
        if array.dtype.kind == "i" and not learning:
            return torch.tensor(array)
        dtype = torch.float64 if self.data == "torch64" else torch.float32
        return torch.tensor(array, dtype=dtype, requires_grad=learning)

    def take(self, value: Any) -> Array | None:
        """The inverse of `give`, for a result with a row for each sample."""
        array = as_array(value)
        if array is None or self.samples == "rows":
            return array
        if self.samples == "columns":
            return array.T
        if self.samples == "flat":
            return array[:, None] if array.ndim == 1 else array
        if self.samples == "scalar":
            return array.reshape(()) if array.size == 1 else array
        return array.ravel() if array.size == max(array.shape, default=1) else array


def forms(samples: tuple[str, ...], data: list[str]) -> list[Form]:
    """The likeliest first. Lists come in fewer arrangements, since nobody nests one sample."""
    found = [Form(s, d) for d in data for s in samples if s != "scalar"]
    found += [Form(s, "lists") for s in samples if s in (*BATCHES, "flat", "vector")]
    return [*found, Form("scalar")] if "scalar" in samples else found
