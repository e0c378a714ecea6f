"""Mistakes in how a network's layers are put together."""

import itertools
from collections.abc import Callable, Collection

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core import linear, stack
from layerlab_server.core.activations import NAMES, Activation, activation
from layerlab_server.judge.mistakes.activation import FROM_OUTPUT
from layerlab_server.judge.mistakes.activation import mistake as in_activation
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue
from layerlab_server.judge.mistakes.linear import mistake as in_linear
from layerlab_server.judge.mistakes.linear import of_any_gradient
from layerlab_server.judge.mistakes.shared import GRADIENTS

mistake = Catalogue(of_any_gradient)

# The backward step of one layer: (the layer, its place, every layer's input and the output, the upstream gradient).
Step = Callable[[Activation, int, list[Array], Array], Array]


def layers_of(c: Clue) -> list[stack.Layer]:
    layers: list[stack.Layer] = c.kind.layers(c.inputs, c.conventions)
    return layers


def activation_places(layers: list[stack.Layer]) -> list[Collection[int]]:
    """All the activations, then each by itself."""
    places = [index for index, layer in enumerate(layers) if not isinstance(layer, linear.Linear)]
    return [places, *([place] for place in places if len(places) > 1)]


class Pass:
    """The right forward pass, on which wrong backward passes are tried."""

    def __init__(self, c: Clue) -> None:
        self.c, self.layers = c, layers_of(c)
        self.values = [c.x, *stack.trace(self.layers, c.x)]
        self.upstream, fused = c.kind.start(c.inputs, c.conventions, self.values[-1])
        self.end = len(self.layers) - fused  # backward goes through the layers before this one

    def backward(
        self, step: Step | None = None, places: Collection[int] = (), rate: float = 0, turned: bool = False
    ) -> Array:
        """With another step for some activations, or through weights that have moved or are turned."""
        grad, params = self.upstream, list[Array]()
        for index in reversed(range(self.end)):
            layer, x = self.layers[index], self.values[index]
            if isinstance(layer, linear.Linear):
                below, grad_weight, grad_bias = linear.backward(x, layer.weight, grad)
                below = grad @ layer.weight.T if turned and below.shape == grad.shape else below
                grad = below - rate * grad @ grad_weight if rate else below
                params[:0] = [grad_weight] if layer.bias is None else [grad_weight, grad_bias]
            else:
                grad = step(layer, index, self.values, grad) if step and index in places else layer.backward(x, grad)
        return self.result(grad, params)

    def result(self, grad_input: Array, params: list[Array]) -> Array:
        """The one gradient that the clue is about."""
        found: Array = self.c.kind.named(stack.Gradients(grad_input, params), self.c.conventions)[self.c.role]
        return found


def each_place(c: Clue, *steps: Step) -> list[Array]:
    right, ways = Pass(c), []
    for step, places in itertools.product(steps, activation_places(right.layers)):
        try:
            ways.append(right.backward(step, places))
        except (ValueError, IndexError):  # the layers' widths differ
            ways.append(np.zeros(0))
    return ways


@mistake(
    "activation_grad_missing",
    GRADIENTS,
    say(
        "An activation's derivative is left out: the gradient goes straight from one Linear to the next. On the way back it passes through every step that the input took on the way in."
    ),
)
def skipped(c: Clue) -> list[Array]:
    return each_place(c, lambda layer, i, values, grad: grad)


@mistake(
    "activation_grad_wrong_value",
    GRADIENTS,
    say(
        "An activation's derivative is taken at the wrong value: at its output, or at another layer's. Each needs the very input that it had in the forward pass."
    ),
)
def elsewhere(c: Clue) -> list[Array]:
    def at(offset: int, formula: Callable[[Array], Array] | None = None) -> Step:
        def step(layer: Activation, i: int, values: list[Array], grad: Array) -> Array:
            point = values[i + offset] if 0 <= i + offset < len(values) else values[i]
            return np.asarray(grad * formula(point)) if formula else layer.backward(point, grad)

        return step

    formulas = [FROM_OUTPUT[name] for _, _, name in c.kind.segments if name in ("sigmoid", "tanh")][:1]
    steps = [at(offset) for offset in (1, 2, 3, -1, -2)] + [at(n, f) for f in formulas for n in (3, -1)]
    return each_place(c, *steps, lambda layer, i, values, grad: layer.backward(grad, grad))


@mistake(
    "output_formula_on_input",
    GRADIENTS,
    in_activation.sentence("output_formula_on_input"),
)
def formula_on_input(c: Clue) -> list[Array]:
    def of(name: str) -> Step:
        return lambda layer, i, values, grad: grad * FROM_OUTPUT[name](values[i])

    return each_place(c, *(of(name) for name in ("sigmoid", "tanh") if name in c.kind.exercise.stack))


@mistake(
    "derivative_is_output",
    GRADIENTS,
    in_activation.sentence("derivative_is_output"),
)
def times_output(c: Clue) -> list[Array]:
    return each_place(c, lambda layer, i, values, grad: grad * values[i + 1])


@mistake(
    "activation_grad_of_another",
    GRADIENTS,
    say("The derivative is that of another activation than the one which forward applies."),
)
def other_derivative(c: Clue) -> list[Array]:
    def of(name: str) -> Step:
        return lambda layer, i, values, grad: activation(name).backward(values[i], grad)

    def from_output(name: str) -> Step:
        return lambda layer, i, values, grad: grad * FROM_OUTPUT[name](values[i + 1])

    return each_place(c, *map(of, ("sigmoid", "tanh", "relu")), *map(from_output, ("sigmoid", "tanh")))


@mistake(
    "backward_in_forward_order",
    GRADIENTS,
    say(
        "The backward loop goes through the layers in forward order, which runs only when their sizes are equal. It starts at the last layer, where the upstream gradient arrives."
    ),
)
def not_reversed(c: Clue) -> Array:
    right = Pass(c)
    grad, params = right.upstream, list[Array]()
    for layer, x in zip(right.layers, right.values, strict=False):
        gradients = stack.backward([layer], x, grad)
        grad, params = gradients.input, params + gradients.params
    return right.result(grad, params)


@mistake("backward_in_forward_order", GRADIENTS)
def first_layer_called_first(c: Clue) -> bool | list[Array]:
    """Where the sizes differ it crashes, and the harness reports the order in which the layers were entered."""
    return (c.fault is not None and "backward_starts_first" in c.results) or []


@mistake(
    "update_before_input_grad",
    GRADIENTS,
    say(
        "The gradient is passed down through a weight that has already been updated. Work out all the gradients first, and update afterwards."
    ),
    unknowns=((1e-5, 10),),
)
def moved_weights(c: Clue) -> list[Array]:
    right = Pass(c)
    return [right.backward(rate=c.k[0]), right.backward(rate=c.k[0] / c.batch)]


@mistake(
    "weight_grad_wrong_input",
    "grad_weight",
    say(
        "It is built from the value before the activation. A Linear's weight gradient needs what that Linear was given, which is the activation's output."
    ),
)
def before_activation(c: Clue) -> list[Array]:
    right = Pass(c)
    index = [i for i, layer in enumerate(right.layers) if isinstance(layer, linear.Linear)][int(c.role[-1]) - 1]
    grad = stack.backward(right.layers[index + 1 : right.end], right.values[index + 1], right.upstream).input
    return [grad.T @ right.values[index - 1] / count for count in (1, c.batch)] if index else []


@mistake(
    "activation_after_last_layer",
    "output",
    say(
        "After the last Linear comes an activation that the stack does not have. What the hidden layers get does not belong on the output."
    ),
)
def one_too_many(c: Clue) -> list[Array]:
    layers = layers_of(c)
    end = len(layers) - bool(c.kind.segments[-1][2])  # before a final softmax or sigmoid
    return [stack.forward([*layers[:end], activation(name, c.kind.slope), *layers[end:]], c.x) for name in NAMES]


@mistake(
    "activation_missing",
    "output",
    say(
        "An activation is left out of the forward pass. Without one between them, two Linears are no more than a single one."
    ),
)
def left_out(c: Clue) -> list[Array]:
    return [
        stack.forward([layer for i, layer in enumerate(layers_of(c)) if i not in places], c.x)
        for places in activation_places(layers_of(c))
    ]


@mistake("other_activation", "output", say("One of the activations is not the one that the stack states."))
def exchanged(c: Clue) -> list[Array]:
    def with_other(places: Collection[int], name: str) -> Array:
        return stack.forward([activation(name) if i in places else layer for i, layer in enumerate(layers_of(c))], c.x)

    return [with_other(places, name) for places in activation_places(layers_of(c)) for name in NAMES]


@mistake(
    "bias_missing", "output", say("A bias is never added. One that starts at zero hides this, and then never learns.")
)
def without_bias(c: Clue) -> list[Array]:
    names = [name for name in c.inputs if name.startswith("bias")]
    return [c.right_for(**{name: 0 * c.inputs[name] for name in some}) for some in (names, *([name] for name in names))]


@mistake(
    "bias_after_activation",
    "output",
    say(
        "The bias is added after the activation. It belongs to the weighted sum, which then goes through the activation."
    ),
)
def bias_last(c: Clue) -> Array:
    x = c.x
    for number, (_, _, name) in enumerate(c.kind.segments, 1):
        z = x @ c.inputs[f"weight{number}"].T
        x = (activation(name, c.kind.slope).forward(z) if name else z) + c.inputs[f"bias{number}"]
    return x


@mistake(
    "input_grad_wrong_transpose",
    GRADIENTS,
    in_linear.sentence("input_grad_wrong_transpose"),
)
def square_weights_turned(c: Clue) -> Array:
    return Pass(c).backward(turned=True)
