"""Each compute call's request, and how its reply is read."""

import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from layerlab.errors import InvalidInput
from layerlab.layers import LeakyReLU, Linear
from layerlab.stacks import LayerCount, Layers, ParamCount, Resident, Stack, flatten
from layerlab.tensors import DTYPES, Array, as_floats
from layerlab.transport.chunks import Outgoing, Read, pack
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1 import layer_pb2


class Gradients(NamedTuple):
    input: Array
    params: list[Array]  # in layer order: each Linear's weight gradient, then its bias gradient if it has a bias


class Loss(NamedTuple):
    value: float
    grad: Array  # with respect to the prediction


class Request:
    """`payload` is a StreamRequest of one call. Joined end to end, several are one message with all their calls."""

    __slots__ = ("call", "finish", "large", "message", "outgoing", "payload", "resident")

    def __init__(self, finish: Callable[[pb.CallResult, Read], Any]) -> None:
        self.finish = finish
        self.message = pb.StreamRequest()
        self.call = self.message.calls.add(accept_chunks=True)
        self.outgoing: Outgoing = []
        self.resident: Resident | None = None

    def sealed(self) -> "Request":
        self.large = pack(self.outgoing)
        if self.large:
            self.call.chunked = True
        self.payload = self.message.SerializeToString()
        return self

    def with_weights(self) -> "Request":
        """The same request, for a server that does not hold the uploaded stack."""
        assert self.resident
        again = Request(self.finish)
        name = self.call.WhichOneof("request") or ""
        old, new = getattr(self.call, name), getattr(again.call, name)
        new.CopyFrom(old)
        again.add_layers(self.resident, new)
        for (array, _), field in zip(self.outgoing, ("input", "grad_output"), strict=False):
            new.ClearField(field)
            again.outgoing.append((array, getattr(new, field)))
        return again.sealed()

    def add_stack(self, net: Layers, into: Any) -> None:
        if type(net) is Resident:
            self.resident, into.stack_id = net, net.stack_id
        else:
            self.add_layers(net, into)

    def add_layers(self, net: Layers, into: Any, weights: bool = True) -> None:
        into.SetInParent()
        for layer in flatten(net):
            message = into.layers.add()
            if isinstance(layer, Linear):
                linear = message.linear
                linear.in_features, linear.out_features = layer.in_features, layer.out_features
                linear.no_bias = not layer.has_bias
                if weights and layer.weight is not None:
                    self.outgoing.append((layer.weight, linear.weight))
                if weights and layer.bias is not None:
                    self.outgoing.append((layer.bias, linear.bias))
            else:
                message.activation.kind = _choice("An activation", layer.name, _ACTIVATIONS)
                if isinstance(layer, LeakyReLU):
                    message.activation.slope = float(layer.slope)


def _choices(enum: Any, prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix).lower(): number for name, number in enum.items() if number}


_ACTIVATIONS = _choices(layer_pb2.ActivationKind, "ACTIVATION_KIND_")
_LOSSES = _choices(pb.LossKind, "LOSS_KIND_")
_REDUCTIONS = _choices(pb.Reduction, "REDUCTION_")
_DTYPES = {dtype.name: number for number, dtype in DTYPES.items()}


def _choice(what: str, name: object, choices: dict[str, Any]) -> Any:
    if not isinstance(name, str) or name not in choices:
        raise InvalidInput(f"{what} is one of {', '.join(choices)}, not {name!r:.40}.", "BAD_ARGUMENT")
    return choices[name]


def _linear(message: layer_pb2.Linear, read: Read) -> Linear:
    return Linear.from_arrays(read(message.weight), read(message.bias) if message.HasField("bias") else None)


def _output(result: pb.CallResult, read: Read) -> Array:
    return read(result.forward.output)


def _gradients(result: pb.CallResult, read: Read) -> Gradients:
    reply = result.backward
    return Gradients(read(reply.grad_input), [read(grad) for grad in reply.grad_params[:]])


def forward(net: Layers, x: ArrayLike, separate: bool = False) -> Request:
    request = Request(_output)
    body = request.call.forward
    request.add_stack(net, body)
    request.outgoing.append((as_floats(x, "x"), body.input))
    if separate:
        body.separate = True
    return request.sealed()


def backward(net: Layers, x: ArrayLike, grad_output: ArrayLike) -> Request:
    request = Request(_gradients)
    body = request.call.backward
    request.add_stack(net, body)
    request.outgoing += (as_floats(x, "x"), body.input), (as_floats(grad_output, "grad_output"), body.grad_output)
    return request.sealed()


def trace(net: Layers, x: ArrayLike) -> Request:
    request = Request(lambda result, read: [read(output) for output in result.trace.outputs])
    request.add_stack(net, request.call.trace)
    request.outgoing.append((as_floats(x, "x"), request.call.trace.input))
    return request.sealed()


def param_count(net: Layers) -> Request:
    layers = list(flatten(net))

    def finish(result: pb.CallResult, _: Read) -> ParamCount:
        counts = zip(layers, result.param_count.layers, strict=True)
        rows = (LayerCount(str(layer), count.weights, count.biases, count.total) for layer, count in counts)
        return ParamCount(tuple(rows), result.param_count.total)

    request = Request(finish)
    request.add_layers(layers, request.call.param_count, weights=False)
    return request.sealed()


def init(net: Layers, seed: int, dtype: DTypeLike) -> Request:
    layers = list(flatten(net))

    def finish(result: pb.CallResult, read: Read) -> Stack:
        pairs = zip(layers, result.init.layers, strict=True)
        return Stack(_linear(drawn.linear, read) if isinstance(layer, Linear) else layer for layer, drawn in pairs)

    if not isinstance(seed, numbers.Integral) or not 0 <= seed < 2**64:
        raise InvalidInput(f"The seed is a whole number from 0 to 2**64 - 1, not {seed!r:.40}.", "BAD_ARGUMENT")
    try:
        dtype_name = np.dtype(dtype).name
    except (TypeError, ValueError):
        dtype_name = str(dtype)
    request = Request(finish)
    request.call.init.seed, request.call.init.dtype = int(seed), _choice("The dtype", dtype_name, _DTYPES)
    request.add_layers(layers, request.call.init, weights=False)
    return request.sealed()


def upload(net: Layers) -> Request:
    layers = tuple(flatten(net))
    request = Request(lambda result, _: Resident(layers, result.upload.stack_id))
    request.add_layers(layers, request.call.upload)
    return request.sealed()


def collapse(net: Layers) -> Request:
    request = Request(lambda result, read: _linear(result.collapse.linear, read))
    request.add_layers(net, request.call.collapse)
    return request.sealed()


def loss(name: str, prediction: ArrayLike, target: ArrayLike, reduction: str, logits: bool | None) -> Request:
    request = Request(lambda result, read: Loss(result.loss.value, read(result.loss.grad)))
    body = request.call.loss
    body.kind, body.reduction = _choice("The loss", name, _LOSSES), _choice("The reduction", reduction, _REDUCTIONS)
    if not isinstance(logits, numbers.Integral | np.bool_ | None):
        advice = "It says what kind of numbers the prediction holds."
        raise InvalidInput(f"logits is True, False or None, not {logits!r:.40}. {advice}", "BAD_ARGUMENT")
    if logits is not None:
        body.logits = bool(logits)
    request.outgoing += (
        (as_floats(prediction, "prediction"), body.prediction),
        (as_floats(target, "target"), body.target),
    )
    return request.sealed()
