"""Mistakes in a Linear layer."""

import numpy as np

from layerlab.harness.wording import say
from layerlab_server.core.activations import NAMES, activation
from layerlab_server.judge.mistakes import shared
from layerlab_server.judge.mistakes.catalogue import Array, Catalogue, Clue
from layerlab_server.judge.mistakes.shared import GRADIENTS

# These need only a gradient's right value, so they serve networks too.
of_any_gradient = Catalogue(shared.mistake)
mistake = Catalogue(of_any_gradient)


@of_any_gradient(
    "grad_averaged",
    GRADIENTS,
    say(
        "Every entry is the right value divided by the batch size. Each sample adds to the gradient, so this is a sum over the batch, not a mean."
    ),
)
def averaged(c: Clue) -> Array:
    return c.right / c.batch


@of_any_gradient(
    "grad_not_averaged",
    "grad_weight grad_bias",
    say(
        "Every entry is the expected value times the batch size. Here the parameter gradients are to be averaged over the batch, not summed."
    ),
)
def summed(c: Clue) -> list[Array]:
    return [c.right * c.batch] * (c.conventions.get("reduction") == "mean")


@of_any_gradient(
    "weight_grad_transposed",
    "grad_weight",
    say(
        "The numbers are right, but transposed. Each entry of the gradient belongs to the weight in the same place, so it needs the weight's own layout."
    ),
)
def transposed(c: Clue) -> Array:
    return c.right.T


@of_any_gradient(
    "grad_sign_flipped",
    GRADIENTS,
    say(
        "Every entry has the wrong sign. A gradient points the way in which the loss grows; the minus belongs in the update, once."
    ),
)
def negated(c: Clue) -> Array:
    return -c.right


@mistake(
    "bias_missing",
    "output",
    say(
        "The output is right apart from the bias, which is never added. A bias that starts at zero hides this, and then never learns."
    ),
)
def without_bias(c: Clue) -> Array:
    return c.right - c.inputs["bias"]


@mistake("bias_subtracted", "output", say("The bias is subtracted. This layer adds it."))
def minus_bias(c: Clue) -> Array:
    return c.right - 2 * c.inputs["bias"]


@mistake(
    "bias_wrong_broadcast",
    "output",
    say(
        "The bias is laid along the samples: each sample gets one bias for all its outputs. It should run along the output units, the same for every sample. Check its shape."
    ),
)
def bias_by_sample(c: Clue) -> Array:
    return np.asarray(without_bias(c) + c.inputs["bias"][:, None])


@mistake(
    "bias_added_per_input",
    "output",
    say("The bias is added once for each input, inside the sum. It is added once, after the sum."),
)
def bias_in_the_sum(c: Clue) -> Array:
    return np.asarray(without_bias(c) + c.x.shape[1] * c.inputs["bias"])


@mistake(
    "output_transposed",
    "output",
    say(
        "The numbers are right, but the samples and the output units have changed places. The output keeps its samples on the same axis as the input."
    ),
)
def output_transposed(c: Clue) -> Array:
    return c.right.T


@mistake(
    "forward_wrong_transpose",
    "output",
    say(
        "The weight is used the wrong way round, which runs only when it is square. The axis that is summed over has to be the one for the inputs."
    ),
)
def weight_turned(c: Clue) -> Array:
    return c.x @ c.inputs["weight"] + c.inputs["bias"]


@mistake(
    "elementwise_product",
    "output",
    say(
        "The input and the weight are multiplied entry by entry. Each output is a sum over all the inputs, which takes a matrix product."
    ),
)
def not_a_matrix_product(c: Clue) -> list[Array]:
    return [c.x * weight + c.inputs["bias"] for weight in (c.inputs["weight"], c.inputs["weight"].T)]


@mistake(
    "sum_overwritten",
    "output grad_input",
    say("Only the last term of the sum is left. A loop assigns where it should add."),
)
def last_term(c: Clue) -> list[Array]:
    weight = c.inputs["weight"]
    if c.role == "grad_input":
        return [np.outer(c.g[:, -1], weight[-1])]
    return [np.outer(c.x[:, -1], weight[:, -1]) + bias for bias in (c.inputs["bias"], 0)]


@mistake(
    "input_grad_wrong_transpose",
    "grad_input",
    say(
        "The weight is used the wrong way round, which runs only when it is square. Backward goes from the outputs to the inputs, so it sums over the other axis than forward does."
    ),
)
def backward_turned(c: Clue) -> Array:
    return c.g @ c.inputs["weight"].T


@mistake(
    "update_before_input_grad",
    "grad_input",
    say(
        "It is computed from the weight after the update. The gradient belongs to the weight that forward used, so compute it first. Giving the weight a second name does not copy it."
    ),
    unknowns=((1e-5, 100),),
)
def with_new_weight(c: Clue) -> list[Array]:
    alone = (c.g * c.g).sum(1, keepdims=True) * c.x  # when each sample is a step of its own
    together = c.g @ c.g.T @ c.x
    return [c.right - c.k[0] * step for step in (together, together / c.batch, alone)]


@mistake(
    "input_grad_passed_through",
    "grad_input",
    say(
        "The upstream gradient is handed on unchanged. Each input reached the outputs through the weights, so its gradient comes back through them."
    ),
)
def unchanged(c: Clue) -> Array:
    return c.g


@mistake(
    "input_grad_has_bias",
    "grad_input",
    say(
        "The bias is added to the input gradient. A constant shift does not change how the output moves with the input."
    ),
)
def with_bias(c: Clue) -> Array:
    return c.right + c.inputs["bias"]


@mistake(
    "input_grad_summed",
    "grad_input",
    say(
        "The input gradient is summed over the batch. Only the parameters are shared by the samples; each sample keeps its own input gradient."
    ),
)
def input_summed(c: Clue) -> list[Array]:
    return [reduce(c.right, axis=0, keepdims=keep) for reduce in (np.sum, np.mean) for keep in (False, True)]


@mistake(
    "weight_grad_last_sample",
    "grad_weight",
    say(
        "Only one sample counts: a loop assigns where it should add. The weight is shared by the whole batch, so its gradient is the sum over all samples."
    ),
)
def one_sample(c: Clue) -> list[Array]:
    return [np.outer(c.g[i], c.x[i]) / n for i in (-1, 0) for n in (1, c.batch)]


@mistake(
    "weight_grad_from_output",
    "grad_weight",
    say(
        "It is built from the layer's output. A weight multiplies an input, so its gradient needs the input that forward was given."
    ),
)
def from_output(c: Clue) -> list[Array]:
    return [c.g.T @ c.own]


@mistake(
    "weight_grad_of_sums",
    "grad_weight",
    say(
        "The samples are summed first and multiplied afterwards, which mixes one sample's input with another's gradient. Multiply within each sample, then sum."
    ),
)
def product_of_sums(c: Clue) -> list[Array]:
    return [np.outer(c.g.sum(0), c.x.sum(0)) / c.batch**power for power in (0, 1, 2)]


@mistake(
    "bias_grad_not_summed",
    "grad_bias",
    say(
        "It is the upstream gradient itself, with a row for each sample, which is right only for a batch of one. All samples share the bias, so their rows are summed."
    ),
)
def per_sample(c: Clue) -> list[Array]:
    return [c.g, c.g / c.batch]


@mistake(
    "bias_grad_wrong_axis",
    "grad_bias",
    say(
        "It is summed over the output units, which leaves a number for each sample. The bias has one entry for each output unit, so the sum runs over the samples."
    ),
)
def over_units(c: Clue) -> list[Array]:
    return [c.g.sum(1), c.g.sum(1) / c.batch, c.g.mean(1)]


@of_any_gradient(
    "bias_grad_total_sum",
    "grad_bias",
    say(
        "Everything is summed into one number. Each output unit has a bias of its own, so the sum runs over the samples only."
    ),
)
def over_everything(c: Clue) -> list[Array]:
    totals = (c.right.sum(), c.right.sum() / c.batch, c.right.mean() / c.batch)
    return [np.full(shape, total) for total in totals for shape in ((), (1,), c.right.shape)]


@mistake(
    "bias_grad_last_sample",
    "grad_bias",
    say("Only one sample counts. The bias is shared by the whole batch, so its gradient is the sum over all samples."),
)
def bias_of_one_sample(c: Clue) -> list[Array]:
    return [c.g[-1], c.g[0]]


@mistake("bias_grad_not_summed", "grad_bias")
def does_not_fit_the_bias(c: Clue) -> bool:
    """Applied to the bias in place, it crashes on every batch, and NumPy names the shape that did not fit."""
    shapes = [f"broadcast shape ({rows},{columns})" for rows, columns in (c.g.shape, c.g.T.shape)]
    return c.fault is not None and any(shape in c.fault.message for shape in shapes)


@mistake(
    "weight_grad_missing_transpose",
    "grad_weight",
    say(
        "The product sums over the wrong axis, which runs only when all sizes are equal. The weight gradient sums over the samples, so one of the two factors has to be transposed."
    ),
)
def not_over_samples(c: Clue) -> list[Array]:
    products = [c.x @ c.g, c.g @ c.x, c.x @ c.g.T, c.x.T @ c.g.T]
    return [way for product in products for way in (product, product.T)]


@mistake(
    "activation_inside_linear",
    "output",
    say(
        'An activation is applied inside the layer, so it is more than a Linear. To check the two together, give a stack, as in stack=[4, 3, "relu"].'
    ),
    for_marks=say(
        "An activation is applied inside the layer. The exercise asks for a Linear alone, so the activation belongs in a layer of its own."
    ),
)
def fused(c: Clue) -> list[Array]:
    return [activation(name).forward(c.right) for name in NAMES]
