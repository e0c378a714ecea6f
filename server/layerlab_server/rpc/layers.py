"""Reads a request's layers, and checks that they chain, before anything is computed."""

import math
from collections.abc import Sequence

from layerlab.errors import InvalidInput
from layerlab.tensors import Array
from layerlab.transport.chunks import Read
from layerlab.v1 import layer_pb2 as pb
from layerlab.v1.tensor_pb2 import Tensor
from layerlab_server.core.linear import Linear
from layerlab_server.engine.network import Dense, Named
from layerlab_server.errors import invalid

MAX_LAYERS = 1000

_NAMES = {number: name.removeprefix("ACTIVATION_KIND_").lower() for name, number in pb.ActivationKind.items() if number}


def array(read: Read, tensor: Tensor, name: str) -> Array:
    try:
        return read(tensor)
    except InvalidInput as fault:
        raise invalid(fault.reason, f"`{name}` is malformed: {fault}.") from None


def read_layers(messages: Sequence[pb.Layer], read: Read) -> list[Dense | Named]:
    if not 0 < len(messages) <= MAX_LAYERS:
        raise invalid("BAD_LAYER", f"A stack has from 1 to {MAX_LAYERS:,} layers, but {len(messages):,} came.")
    layers: list[Dense | Named] = []
    previous = None
    for position, message in enumerate(messages[:]):
        if not message.HasField("linear"):
            layers.append(_activation(position, message.activation))
            continue
        layer = _dense(position, message.linear, read)
        if previous and previous.out_features != layer.in_features:
            raise invalid(
                "SHAPE_MISMATCH",
                f"{layer} takes shape (..., {layer.in_features}), but {previous} gives shape "
                f"(..., {previous.out_features}); their weights have shapes {layer.shape} and {previous.shape}. "
                "Each Linear's in_features must equal the out_features of the one before.",
            )
        layers.append(previous := layer)
    return layers


def _activation(position: int, message: pb.Activation) -> Named:
    if message.kind not in _NAMES:
        raise invalid(
            "BAD_LAYER",
            f"layers[{position}] must be a linear layer or one of {', '.join(_NAMES.values())}, "
            f"but its activation kind is {message.kind}.",
        )
    slope = message.slope if message.HasField("slope") else 0.01
    if not math.isfinite(slope):
        raise invalid("BAD_LAYER", f"The slope of layers[{position}] must be finite, not {slope}.")
    return Named(_NAMES[message.kind], slope)


def _dense(position: int, message: pb.Linear, read: Read) -> Dense:
    name, stated = f"layers[{position}]", (message.out_features, message.in_features)
    if not message.HasField("weight"):
        if message.HasField("bias") or not 0 < min(stated) <= max(stated) < 2**31:
            raise invalid(
                "BAD_LAYER",
                f"{name} needs a weight, or else only in_features and out_features from 1 to {2**31 - 1:,}; "
                f"it has {stated[1]} and {stated[0]}{' and a bias' * message.HasField('bias')}.",
            )
        return Dense(position, stated[1], stated[0], not message.no_bias, None)
    weight = array(read, message.weight, f"{name}.weight")
    bias = array(read, message.bias, f"{name}.bias") if message.HasField("bias") else None
    shape = weight.shape
    if len(shape) != 2 or not weight.size or stated[0] not in (0, shape[0]) or stated[1] not in (0, shape[1]):
        raise invalid(
            "SHAPE_MISMATCH",
            f"The weight of {name} must have shape ({stated[0] or 'out_features'}, {stated[1] or 'in_features'}), "
            f"with at least one of each, but has shape {shape}.",
        )
    if bias is not None and bias.shape != shape[:1]:
        raise invalid(
            "SHAPE_MISMATCH",
            f"The weight of {name} has shape {shape}, so its bias must have shape {shape[:1]}, not {bias.shape}.",
        )
    if bias is not None and message.no_bias:
        raise invalid("BAD_LAYER", f"{name} has both a bias and no_bias. Leave out one of them.")
    return Dense(position, shape[1], shape[0], bias is not None, Linear(weight, bias))
