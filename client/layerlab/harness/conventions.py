"""The conventions that can be stated instead of probed for. A key with no values takes free text."""

from collections.abc import Mapping

from layerlab.v1.check_pb2 import Exercise

ACTIVATIONS = ("step", "sigmoid", "tanh", "relu", "leaky_relu", "gelu", "gelu_tanh", "silu", "softmax")
LOSSES = ("mse", "cross_entropy", "binary_cross_entropy")
LAYERS = ("linear", *ACTIVATIONS, *LOSSES, "network")
ALSO = ("vector", "xavier", "param_count")

CONVENTIONS: dict[str, tuple[str, ...]] = {
    "samples": ("rows", "columns", "one", "scalar"),
    "data": ("numpy", "lists", "torch"),
    "weight": ("out_in", "in_out"),
    "bias": ("separate", "first", "last", "none"),
    "gradients": ("returned", "attributes", "update", "autograd", "none"),
    "derivative": ("input", "output"),
    "reduction": ("sum", "mean", "mean_all"),
    "factor": ("one", "half"),
    "prediction": ("logits", "probabilities"),
    "target": ("indices", "one_hot"),
    "loss": LOSSES,
    "upstream": ("output", "delta"),
    "build": (),  # "(inputs, outputs)"
    "forward": (),  # "run(x, weight, bias)"
    "backward": (),  # "back(grad_output, cache)"
    "returns": (),  # "grad_weight, grad_bias, grad_input"
}

# What may stand in a stated call. In a network, `weight`, `bias` and `hidden` end in the layer's number.
ROLES = (
    *("x", "grad_output", "output", "cache", "context", "prediction", "target"),
    *("weight", "bias", "params", "rate", "inputs", "outputs", "hidden", "sizes", "batch", "slope", "name"),
    *("true", "false", "none", "zero", "one", "grad_input", "grad_weight", "grad_bias"),
)


def agree(seen: Mapping[str, str], stated: Mapping[str, str]) -> bool:
    return all(seen.get(key, value) == value for key, value in stated.items() if CONVENTIONS.get(key))


def slope_of(exercise: Exercise) -> float:
    """A leaky ReLU's slope below zero."""
    return exercise.slope if exercise.HasField("slope") else 0.01
