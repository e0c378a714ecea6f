"""The conventions that a verdict rests on, in words."""

from collections.abc import Mapping

from layerlab.harness.wording import say
from layerlab.v1.report_pb2 import Text

_MAX_TEXT = 200
_PHRASES = {
    ("weight", "out_in"): say("W is (out, in)"),
    ("weight", "in_out"): say("W is (in, out)"),
    ("bias", "first"): say("the bias is folded into W, first"),
    ("bias", "last"): say("the bias is folded into W, last"),
    ("bias", "none"): say("no bias"),
    ("samples", "rows"): say("samples in rows"),
    ("samples", "columns"): say("samples in columns"),
    ("samples", "one"): say("one sample at a time"),
    ("samples", "scalar"): say("one number at a time"),
    ("data", "lists"): say("nested lists"),
    ("data", "torch"): say("PyTorch tensors"),
    ("prediction", "logits"): say("it takes logits"),
    ("prediction", "probabilities"): say("it takes probabilities"),
    ("target", "indices"): say("targets are class indices"),
    ("target", "one_hot"): say("targets are one-hot rows"),
    ("loss", "mse"): say("backward starts from a squared error"),
    ("loss", "cross_entropy"): say("backward starts from a cross-entropy"),
    ("loss", "binary_cross_entropy"): say("backward starts from a binary cross-entropy"),
    ("upstream", "delta"): say("backward starts from the gradient before the last activation"),
    ("reduction", "sum"): say("summed over the batch"),
    ("reduction", "mean"): say("averaged over the samples"),
    ("reduction", "mean_all"): say("averaged over all entries"),
    ("reduction", "mean_entries"): say("averaged over each sample's entries"),
    ("value", "samples"): say("a value for each sample"),
    ("value", "entries"): say("a value for each entry"),
    ("factor", "half"): say("with a factor of ½"),
    ("against", "logits"): say("the gradient is with respect to the logits"),
    ("against", "logarithms"): say("which are already log-probabilities"),
    ("derivative", "input"): say("the derivative takes the input"),
    ("derivative", "output"): say("the derivative takes the output"),
    ("gradients", "update"): say("gradients are read from the update"),
    ("update", "adds"): say("the update adds, so the error is target minus output"),
    ("gradients", "autograd"): say("gradients come from autograd"),
}


def read_as(conventions: Mapping[str, str]) -> list[Text]:
    phrases = [phrase for (key, value), phrase in _PHRASES.items() if conventions.get(key) == value]
    if "," in conventions.get("returns", ""):
        order = conventions["returns"][:_MAX_TEXT]
        symbols = order.replace("grad_input", "dx").replace("grad_weight", "dW").replace("grad_bias", "db")
        phrases.append(say("backward returns ({order})", order=symbols))
    if conventions.get("places"):
        phrases.append(say("gradients are kept in {places}", places=conventions["places"][:_MAX_TEXT]))
    return phrases
