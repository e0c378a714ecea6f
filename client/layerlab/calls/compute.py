"""The compute calls. Wherever a list of layers goes, one layer or an uploaded stack may go."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from layerlab.calls import compute_messages as messages
from layerlab.calls.base import Calls
from layerlab.calls.compute_exchange import many, one
from layerlab.calls.compute_messages import Gradients, Loss, Request
from layerlab.calls.compute_repeats import outputs
from layerlab.errors import Error, InvalidInput
from layerlab.layers import Linear
from layerlab.stacks import Layers, ParamCount, Resident, Stack
from layerlab.tensors import Array

_GROUP_BYTES = 1 << 18


class ComputeCalls(Calls):
    def forward(self, net: Layers, x: ArrayLike) -> Array:
        """x: (..., in_features). Returns (..., out_features)."""
        if type(net) is Resident and type(x) is np.ndarray:
            return outputs(self._connection, (net.stack_id, x.shape, x.dtype), messages.forward, net, x)[0]
        return cast(Array, one(self._connection, messages.forward(net, x)))

    def backward(self, net: Layers, x: ArrayLike, grad_output: ArrayLike) -> Gradients:
        """`.input`, and `.params` as [dW, db, dW, db, ...] in layer order, summed over the batch."""
        if type(net) is Resident and type(x) is np.ndarray and type(grad_output) is np.ndarray:
            key = net.stack_id, x.shape, x.dtype, grad_output.shape, grad_output.dtype
            grad_input, *grad_params = outputs(self._connection, key, messages.backward, net, x, grad_output)
            return Gradients(grad_input, grad_params)
        return cast(Gradients, one(self._connection, messages.backward(net, x, grad_output)))

    def trace(self, net: Layers, x: ArrayLike) -> list[Array]:
        """Every layer's output: for a neuron, z and then a."""
        return cast(list[Array], one(self._connection, messages.trace(net, x)))

    def param_count(self, net: Layers) -> ParamCount:
        """Needs sizes only, and prints as a table."""
        return cast(ParamCount, one(self._connection, messages.param_count(net)))

    def init(self, net: Layers, seed: int = 0, *, dtype: DTypeLike = np.float64) -> Stack:
        """A list of the same layers, each Linear with new Xavier weights and a bias of zeros."""
        return cast(Stack, one(self._connection, messages.init(net, seed, dtype)))

    def upload(self, net: Layers) -> Resident:
        """The result goes wherever `net` goes, without sending the weights each time."""
        return cast(Resident, one(self._connection, messages.upload(net)))

    def collapse(self, net: Layers) -> Linear:
        """The one Linear that equals several in a row."""
        return cast(Linear, one(self._connection, messages.collapse(net)))

    def loss(
        self,
        name: str,
        prediction: ArrayLike,
        target: ArrayLike,
        *,
        reduction: Literal["mean", "sum"] = "mean",
        logits: bool | None = None,
    ) -> Loss:
        """`.value` and `.grad` of mse, cross_entropy or binary_cross_entropy.

        Unless `logits` says otherwise, cross_entropy takes logits and binary_cross_entropy probabilities.
        """
        return cast(Loss, one(self._connection, messages.loss(name, prediction, target, reduction, logits)))

    def forward_many(self, calls: Iterable[tuple[Layers, ArrayLike]], *, return_errors: bool = False) -> list[Any]:
        """`forward(net, x)` for each pair, in far fewer messages.

        The first call that fails raises its Error; with `return_errors` each Error stands in its call's place.
        """
        pairs = _listed(calls, "net, x")
        outcomes: list[Any] = [None] * len(pairs)
        groups = list(_alike(pairs))
        stacked = ((pairs[group[0]][0], np.array([pairs[index][1] for index in group]), True) for group in groups)
        for group, together in zip(groups, self._each(messages.forward, stacked), strict=True):
            if not isinstance(together, Error):  # if it is, each is sent alone, to get an error in its own terms
                for index, output in zip(group, together, strict=True):
                    outcomes[index] = output
        alone = [index for index, outcome in enumerate(outcomes) if outcome is None]
        for index, outcome in zip(alone, self._each(messages.forward, map(pairs.__getitem__, alone)), strict=True):
            outcomes[index] = outcome
        return outcomes if return_errors or not alone else _or_raise(outcomes)

    def backward_many(
        self, calls: Iterable[tuple[Layers, ArrayLike, ArrayLike]], *, return_errors: bool = False
    ) -> list[Any]:
        """`backward(net, x, grad_output)` for each triple, as `forward_many`."""
        outcomes = self._each(messages.backward, _listed(calls, "net, x, grad_output"))
        return outcomes if return_errors else _or_raise(outcomes)

    def _each(self, build: Callable[..., Request], calls: Iterable[Sequence[Any]]) -> list[Any]:
        unsent: dict[int, Error] = {}

        def requests() -> Iterator[Request]:
            for index, call in enumerate(calls):
                try:
                    yield build(*call)
                except InvalidInput as error:
                    unsent[index] = error

        sent = many(self._connection, requests())
        answers = iter(sent)
        return [unsent[index] if index in unsent else next(answers) for index in range(len(sent) + len(unsent))]


def _listed(calls: Iterable[Sequence[Any]], form: str) -> list[Sequence[Any]]:
    if np.iterable(calls):
        listed = list(calls)
        in_order = all(issubclass(kind, Sequence) for kind in set(map(type, listed)))
        if in_order and set(map(len, listed)) <= {form.count(",") + 1}:
            return listed
    raise InvalidInput(f"Pass a list of calls, each a tuple ({form}).", "BAD_ARGUMENT")


def _alike(pairs: Sequence[Sequence[Any]]) -> Iterator[list[int]]:
    """The positions of small inputs that share a stack, a shape and a dtype, and so can travel as one tensor."""
    kinds = defaultdict(list)
    for index, (net, x) in enumerate(pairs):
        if type(x) is np.ndarray:
            kinds[id(net), x.shape, x.dtype].append(index)
    for positions in kinds.values():
        x = pairs[positions[0]][1]
        step = _GROUP_BYTES // max(x.nbytes, 64)
        if len(positions) > 1 and step >= 8 and x.ndim and x.dtype.kind in "biuf":
            yield from (positions[start : start + step] for start in range(0, len(positions), step))


def _or_raise(outcomes: list[Any]) -> list[Any]:
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, Error):
            raise type(outcome)(f"calls[{index}]: {outcome}", outcome.reason, code=outcome.code)
    return outcomes
