"""Reads a request's layers, and checks that they chain, before anything is computed."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from layerlab.errors import InvalidInput
from layerlab.tensors import Array
from layerlab.transport.chunks import Read
from layerlab.v1 import layer_pb2 as pb
from layerlab.v1.tensor_pb2 import Tensor
from layerlab_server.core import activations, stack
from layerlab_server.core.linear import Linear
from layerlab_server.errors import Refusal
from layerlab_server.rpc.gate import too_large

MAX_LAYERS = 1000

_NAMES = {number: name.removeprefix("ACTIVATION_KIND_").lower() for name, number in pb.ActivationKind.items() if number}


def invalid(reason: str, message: str) -> Refusal:
    return Refusal("INVALID_ARGUMENT", reason, message)


def array(read: Read, tensor: Tensor, name: str) -> Array:
    try:
        return read(tensor)
    except InvalidInput as fault:
        raise invalid(fault.reason, f"`{name}` is malformed: {fault}.") from None


class Dense(NamedTuple):
    """A Linear as a request gave it, perhaps by its sizes alone."""

    position: int
    in_features: int
    out_features: int
    has_bias: bool
    params: Linear | None

    def __str__(self) -> str:
        return f"layers[{self.position}], Linear({self.in_features}, {self.out_features}),"

    @property
    def shape(self) -> tuple[int, int]:
        return self.out_features, self.in_features


class Named(NamedTuple):
    name: str
    slope: float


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


class Network:
    """A stack with all its weights, and the sums from which the cost of a call follows in a few steps."""

    def __init__(self, given: Sequence[Dense | Named]) -> None:
        self._given = given
        self.dense = [layer for layer in given if isinstance(layer, Dense)]
        self.layers: list[stack.Layer] = []
        self.params: list[Array] = []
        self.in_features = width = self.dense[0].in_features if self.dense else 1
        self.widest, self.all_widths, self.needs_rows = width, 0, bool(self.dense)
        for layer in given:
            if isinstance(layer, Named):
                self.layers.append(activations.activation(*layer))
                self.needs_rows |= isinstance(self.layers[-1], activations.Rowwise)
            elif layer.params:
                self.layers.append(layer.params)
                self.params += [each for each in layer.params if each is not None]
                width = layer.out_features
            else:
                raise invalid(
                    "NO_WEIGHTS",
                    f"{layer} has no weights yet. Draw them with lab.init (the Init call), or give a weight of "
                    f"shape {layer.shape} with Linear.from_arrays.",
                )
            self.widest, self.all_widths = max(self.widest, width), self.all_widths + width
        self.out_features = width
        self.param_size = sum(each.size for each in self.params)
        self.itemsize = max((each.itemsize for each in self.params), default=4)

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if self.dense:
            if shape and shape[-1] == self.in_features:
                return (*shape[:-1], self.out_features)
            first = self.dense[0]
            raise invalid(
                "SHAPE_MISMATCH",
                f"The input has shape {shape}, but {first} has a weight of shape {first.shape} and takes "
                f"{self.in_features} features. Pass shape ({self.in_features},) or (batch, {self.in_features}).",
            )
        if self.needs_rows and not (shape and shape[-1]):
            raise invalid("SHAPE_MISMATCH", f"Softmax needs shape (..., classes), but the input has shape {shape}.")
        return shape

    def result_type(self, *arrays: Array) -> np.dtype[Any]:
        return np.result_type(*arrays, f"f{self.itemsize}")

    def digest(self) -> str:
        outline = [layer if isinstance(layer, Named) else layer[:4] for layer in self._given]
        hashed = hashlib.sha256(repr((outline, [each.itemsize for each in self.params])).encode())
        for each in self.params:
            hashed.update(each.data)
        return hashed.hexdigest()

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in self.params) + 2048 * len(self.layers)  # a layer is never free


class Cache:
    """Uploaded stacks by digest. The one used longest ago goes first."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._used = capacity, 0
        self._networks: OrderedDict[str, Network] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, stack_id: str) -> Network | None:
        with self._lock:
            if network := self._networks.get(stack_id):
                self._networks.move_to_end(stack_id)
            return network

    def put(self, network: Network) -> str:
        if network.nbytes > self._capacity:
            raise too_large("The uploaded stack", network.nbytes, self._capacity)
        stack_id = network.digest()
        with self._lock:
            if self._networks.setdefault(stack_id, network) is network:
                self._used += network.nbytes
            self._networks.move_to_end(stack_id)
            while self._used > self._capacity:
                self._used -= self._networks.popitem(last=False)[1].nbytes
        return stack_id
