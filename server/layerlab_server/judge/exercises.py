"""Which kind an exercise is of, and whether it is well formed."""

import difflib
import math
from collections.abc import Collection

from layerlab.harness.calling.arguments import Call
from layerlab.harness.conventions import ACTIVATIONS, CONVENTIONS, LAYERS, LOSSES, ROLES
from layerlab.v1.check_pb2 import Exercise
from layerlab_server.errors import invalid
from layerlab_server.judge.kinds.activation import Activation
from layerlab_server.judge.kinds.kind import Kind
from layerlab_server.judge.kinds.linear import Linear
from layerlab_server.judge.kinds.loss import Loss
from layerlab_server.judge.kinds.network import Network

_MAX_TEXT = 200
_MAX_ADAPTER = 64_000
_KINDS: dict[str, type[Kind]] = {
    "linear": Linear,
    "network": Network,
    **dict.fromkeys(ACTIVATIONS, Activation),
    **dict.fromkeys(LOSSES, Loss),
}


def kind_of(exercise: Exercise) -> Kind:
    return _KINDS[exercise.layer](exercise)


def validate(exercise: Exercise) -> None:
    """Raises a Refusal that says what to change."""
    try:
        _validate(exercise)
    except ValueError as problem:
        raise invalid("BAD_EXERCISE", str(problem)) from None


def _validate(exercise: Exercise) -> None:
    layer = exercise.layer
    if len(exercise.adapter) > _MAX_ADAPTER or exercise.ByteSize() - len(exercise.adapter.encode()) > 20 * _MAX_TEXT:
        raise ValueError(
            f"an exercise takes at most {20 * _MAX_TEXT:,} bytes, and an adapter of {_MAX_ADAPTER:,} characters"
        )
    _one_of("layer", layer, LAYERS)
    if exercise.HasField("slope") and not (
        layer in ("leaky_relu", "network") and math.isfinite(exercise.slope) and 0 < exercise.slope < 1
    ):
        raise ValueError(f"slope is for leaky_relu and lies between 0 and 1, but {layer} was given {exercise.slope}")
    if exercise.stack and layer != "network":
        raise ValueError(f'stack is for layer "network", but the layer is "{layer}"')
    kind = kind_of(exercise)
    for extra in exercise.also:
        _one_of(f"also, for {layer},", extra, kind.extras)
    for key, value in exercise.conventions.items():
        _one_of(f"a convention of {layer}", key, kind.statable)
        if CONVENTIONS[key]:
            _one_of(key, value, CONVENTIONS[key])
        else:
            for role in value.split(",") if key == "returns" else Call.parse(value).roles:
                _one_of(f"a name in {key}", role.strip().rstrip("0123456789"), ROLES)


def _one_of(what: str, value: str, valid: Collection[str]) -> None:
    if value not in valid:
        nearest = difflib.get_close_matches(value.lower(), valid, 1)
        advice = f'; did you mean "{nearest[0]}"?' if nearest else ""
        raise ValueError(f"{what} is one of {', '.join(valid) or 'nothing'}, but {value[:_MAX_TEXT]!r} arrived{advice}")
