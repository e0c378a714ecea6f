"""Each compute call in two steps: check it and say what it will cost, and only then run it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from layerlab.tensors import DTYPES, Array
from layerlab.transport.chunks import Outgoing, Read
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1 import layer_pb2
from layerlab.v1.tensor_pb2 import DTYPE_FLOAT64
from layerlab_server.core import linear, losses, stack
from layerlab_server.engine import rows
from layerlab_server.engine.lanes import LANES
from layerlab_server.engine.network import Dense, Network
from layerlab_server.errors import Refusal, invalid
from layerlab_server.rpc.cache import Cache
from layerlab_server.rpc.layers import array, read_layers

_ELEMENT_WORK = 250  # what one element of a layer's output costs, in multiply-adds


class Job(NamedTuple):
    run: Callable[[Any], Outgoing]  # fills in the response, but for its tensors
    work: int = 0  # multiply-adds
    result: int = 0  # bytes
    scratch: int = 0  # bytes needed in between
    as_values: bool = False


class Jobs:
    """A method for each field of `Call.request`. It reads the tensors in the order of their fields."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def forward(self, request: pb.ForwardRequest, read: Read) -> Job:
        network, x, _ = self._start(request, read)
        if request.separate and x.ndim < 2:
            raise invalid("SHAPE_MISMATCH", f"Separate inputs need shape (inputs, ..., features), not {x.shape}.")
        compute = rows.forward_separately if request.separate else rows.forward

        def run(reply: pb.ForwardResponse) -> Outgoing:
            self._keep(request, network)
            return [(compute(network, x), reply.output)]

        samples, itemsize = x.size // network.in_features, max(x.itemsize, network.itemsize)
        result = samples * network.out_features * itemsize
        scratch = 3 * _at_once(network, x) * network.widest * itemsize + _widened(network, itemsize)
        return Job(
            run, _work(network, samples), result, scratch + request.separate * result, bool(request.input.values)
        )

    def backward(self, request: pb.BackwardRequest, read: Read) -> Job:
        network, x, shape = self._start(request, read)
        grad_output = _required(request, "grad_output", read)
        if grad_output.shape != shape:
            raise invalid(
                "SHAPE_MISMATCH",
                f"grad_output has shape {grad_output.shape}, but for an input of shape {x.shape} the last layer, "
                f"layers[{len(network.layers) - 1}], gives shape {shape}. Pass a gradient of that shape.",
            )

        def run(reply: pb.BackwardResponse) -> Outgoing:
            self._keep(request, network)
            grads, add = rows.backward(network, x, grad_output), reply.grad_params.add
            return [(grads.input, reply.grad_input), *[(grad, add()) for grad in grads.params]]

        samples, at_once = x.size // network.in_features, _at_once(network, x)
        itemsize = max(x.itemsize, grad_output.itemsize, network.itemsize)
        lanes = min(LANES + 1, x.size // rows.block_size(network, x))
        scratch = at_once * (network.all_widths + 3 * network.widest) + lanes * network.param_size
        return Job(
            run,
            3 * _work(network, samples),
            (x.size + network.param_size) * itemsize,
            scratch * itemsize + _widened(network, itemsize),
            bool(request.input.values),
        )

    def trace(self, request: pb.TraceRequest, read: Read) -> Job:
        network, x, _ = self._start(request, read)

        def run(reply: pb.TraceResponse) -> Outgoing:
            self._keep(request, network)
            return [(output, reply.outputs.add()) for output in stack.trace(network.layers, x)]

        samples, itemsize = x.size // network.in_features, max(x.itemsize, network.itemsize)
        result, scratch = samples * network.all_widths * itemsize, samples * network.widest * itemsize
        scratch += _widened(network, itemsize)
        return Job(run, _work(network, samples), result, scratch, bool(request.input.values))

    def param_count(self, request: pb.ParamCountRequest, read: Read) -> Job:
        counts = [
            linear.param_count(layer.in_features, layer.out_features, layer.has_bias)
            if isinstance(layer, Dense)
            else linear.ParamCount(0, 0)
            for layer in read_layers(request.layers, read)
        ]
        total = sum(count.total for count in counts)
        if total >= 2**63:
            raise invalid("BAD_LAYER", f"The stack has {total:,} parameters, more than a 64-bit count can hold.")

        def run(reply: pb.ParamCountResponse) -> Outgoing:
            reply.total = total
            for count in counts:
                reply.layers.add(weights=count.weights, biases=count.biases, total=count.total)
            return []

        return Job(run)

    def init(self, request: pb.InitRequest, read: Read) -> Job:
        layers = read_layers(request.layers, read)
        dtype = DTYPES.get(request.dtype or DTYPE_FLOAT64)
        if dtype is None:
            raise invalid("BAD_DTYPE", f"dtype must be DTYPE_FLOAT32 (1) or DTYPE_FLOAT64 (2), not {request.dtype}.")

        def run(reply: pb.InitResponse) -> Outgoing:
            rng, outgoing = np.random.default_rng(request.seed), []
            for layer, message in zip(layers, request.layers, strict=True):
                if isinstance(layer, Dense):
                    drawn = linear.xavier(layer.in_features, layer.out_features, rng, layer.has_bias, dtype)
                    outgoing += _describe(drawn, reply.layers.add().linear)
                else:
                    reply.layers.append(message)
            return outgoing

        size = sum((layer.in_features + 1) * layer.out_features for layer in layers if isinstance(layer, Dense))
        return Job(run, size * _ELEMENT_WORK, size * dtype.itemsize, size * 8, request.as_values)

    def upload(self, request: pb.UploadRequest, read: Read) -> Job:
        network = Network(read_layers(request.layers, read))

        def run(reply: pb.UploadResponse) -> Outgoing:
            reply.stack_id = self._cache.put(network)
            return []

        return Job(run)

    def collapse(self, request: pb.CollapseRequest, read: Read) -> Job:
        layers = read_layers(request.layers, read)
        for position, layer in enumerate(layers):
            if not isinstance(layer, Dense):
                raise invalid(
                    "NOT_LINEAR",
                    f"Only Linear layers collapse into one, and layers[{position}] is {layer.name}. "
                    "That is what an activation is for: with it, no single Linear can do the same.",
                )
        network = Network(layers)
        params = [layer.params for layer in network.dense if layer.params]
        column = (network.in_features + 1) * network.itemsize
        return Job(
            lambda reply: _describe(linear.collapse(params), reply.linear),
            sum(layer.weight.size for layer in params[1:]) * network.in_features,
            column * network.out_features,
            2 * column * max(len(layer.weight) for layer in params),
            bool(request.layers[0].linear.weight.values),
        )

    def loss(self, request: pb.LossRequest, read: Read) -> Job:
        if request.kind not in _LOSSES or request.reduction not in pb.Reduction.values():
            raise invalid(
                "BAD_ARGUMENT",
                f"The loss must be one of {', '.join(_LOSSES.values())}, with a mean or a sum, "
                f"but kind is {request.kind} and reduction is {request.reduction}.",
            )
        prediction, target = _required(request, "prediction", read), _required(request, "target", read)
        reduction: losses.Reduction = "sum" if request.reduction == pb.REDUCTION_SUM else "mean"
        logits = request.logits if request.HasField("logits") else None

        def run(reply: pb.LossResponse) -> Outgoing:
            reply.value, grad = losses.loss(_LOSSES[request.kind], prediction, target, reduction, logits)
            return [(grad, reply.grad)]

        size = prediction.nbytes
        return Job(run, prediction.size * 4 * _ELEMENT_WORK, size, 4 * size, bool(request.prediction.values))

    def _start(self, request: Any, read: Read) -> tuple[Network, Array, tuple[int, ...]]:
        """The stack, its input and the shape of its output."""
        if request.layers or not request.stack_id:
            network = Network(read_layers(request.layers, read))
        elif held := self._cache.get(request.stack_id):
            network = held
        else:
            advice = "This server does not hold that stack. Send the call again with its layers."
            raise Refusal("NOT_FOUND", "STACK_NOT_FOUND", advice)
        x = _required(request, "input", read)
        return network, x, network.output_shape(x.shape)

    def _keep(self, request: Any, network: Network) -> None:
        if request.layers and request.stack_id:
            self._cache.put(network)


_LOSSES = {number: name.removeprefix("LOSS_KIND_").lower() for name, number in pb.LossKind.items() if number}


def _required(request: Any, field: str, read: Read) -> Array:
    if not request.HasField(field):
        raise invalid("BAD_TENSOR", f"The request has no `{field}`.")
    return array(read, getattr(request, field), field)


def _work(network: Network, samples: int) -> int:
    return samples * (network.param_size + network.all_widths * _ELEMENT_WORK)


def _at_once(network: Network, x: Array) -> int:
    """The samples that are on their way through the layers at any moment."""
    return min(x.size, LANES * rows.block_size(network, x)) // network.in_features


def _widened(network: Network, itemsize: int) -> int:
    """NumPy makes a float64 copy of float32 weights that meet a float64 input."""
    return LANES * network.param_size * itemsize if itemsize > network.itemsize else 0


def _describe(layer: linear.Linear, into: layer_pb2.Linear) -> Outgoing:
    into.out_features, into.in_features = layer.weight.shape
    into.no_bias = layer.bias is None
    return [(layer.weight, into.weight)] + ([] if layer.bias is None else [(layer.bias, into.bias)])
