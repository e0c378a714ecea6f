"""The values that a learner's function may ask for besides the arrays of a case."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from layerlab.harness.calling.arguments import REQUIRED, Parameter
from layerlab.harness.names import suggests
from layerlab.harness.records import Arrays

RATE = 0.5  # large, so that a gradient read off a float32 update keeps its digits

Supplies = Mapping[str, Callable[["Given"], Any]]


class Context(dict[str, Any]):
    """The `ctx` or `cache` that forward fills and backward reads."""

    needs_input_grad = (True,) * 8

    def save_for_backward(self, *values: object) -> None:
        self.saved_tensors = self.saved_values = values


class Descent:
    """Stands in for an optimiser that a layer asks for its new weights, or hands itself to."""

    lr = learning_rate = RATE

    def update(self, *arguments: Any) -> Any:
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        return arrays[0] - RATE * arrays[1] if len(arrays) == 2 else arguments[0]

    step = __call__ = update


def sizes_of(inputs: Arrays) -> list[int]:
    weights = [inputs[name] for name in sorted(inputs, key=lambda n: (len(n), n)) if name.startswith("weight")]
    if weights:
        return [weights[0].shape[1], *(len(weight) for weight in weights)]
    return [inputs["x"].shape[-1] if inputs["x"].ndim else 1] * 2


def _zeros(*shape: Any) -> Any:
    return np.zeros(shape[0] if len(shape) == 1 else shape)


SUPPLIES: Supplies = {
    "true": lambda given: True,
    "false": lambda given: False,
    "none": lambda given: None,
    "zero": lambda given: 0,
    "one": lambda given: 1.0,
    "no_limit": lambda given: 1e30,
    "last_axis": lambda given: -1,
    "rate": lambda given: RATE,
    "rng": lambda given: np.random.default_rng(0),
    "legacy_rng": lambda given: np.random.RandomState(0),
    "context": lambda given: Context(),
    "grads": lambda given: {},
    "optimizer": lambda given: Descent(),
    "initializer": lambda given: _zeros,
    "word_linear": lambda given: "linear",
    "word_none": lambda given: "none",
    "word_tanh": lambda given: "tanh",
    "sizes": lambda given: sizes_of(given["case"]),
    "inputs": lambda given: given["sizes"][0],
    "outputs": lambda given: given["sizes"][-1],
    "hidden_sizes": lambda given: given["sizes"][1:-1],
    "input_shape": lambda given: (given["inputs"],),
    "batch_shape": lambda given: (given["batch"], given["inputs"]),
}


class Given(dict[str, Any]):
    """The values for one instance of the learner's layer, by role. Each is made when it is first asked for."""

    __slots__ = ("supplies",)

    def __init__(self, supplies: Supplies) -> None:
        self.supplies = supplies

    def __missing__(self, role: str) -> Any:
        self[role] = (self.supplies.get(role) or SUPPLIES[role])(self)
        return self[role]

    def make(self, role: str) -> Any:
        return self[role]


def common_settings(parameter: Parameter) -> list[str]:
    """The roles that a parameter of any layer takes by its name alone."""
    name, default = parameter.name, parameter.default
    if suggests(name, "training"):
        return ["true"]
    if suggests(name, "zero"):
        return ["zero"]
    if suggests(name, "limit") and isinstance(default, int | float) and not isinstance(default, bool):
        return ["no_limit"]
    if suggests(name, "rate") and not isinstance(default, bool):
        return ["rate"]
    if default is not REQUIRED:
        return []
    for hint, roles in _WHEN_REQUIRED.items():
        if suggests(name, hint):
            return roles
    return []


_WHEN_REQUIRED = {
    "optimizer": ["optimizer"],
    "rng": ["rng", "legacy_rng"],
    "seed": ["zero"],
    "scale": ["one"],
    "initializer": ["initializer", "one"],
    "axis": ["last_axis"],
}
