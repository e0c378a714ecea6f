"""Which of a scope's definitions might be a given layer, and which of their functions does what."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from layerlab.harness.conventions import ACTIVATIONS, LAYERS, LOSSES
from layerlab.harness.names import gives_both, layers_named, spelt, stage
from layerlab.harness.scope import Definition, Scope

_MAX_GUESSES = 6
_ALSO_CALLED = {"gelu": ["gelu_tanh"], "gelu_tanh": ["gelu"], "leaky_relu": ["relu"]} | {
    "mse": ["loss"],
    "cross_entropy": ["loss"],
    "binary_cross_entropy": ["loss", "cross_entropy"],
}


class Functions:
    """A file's functions as one object, so that they are called just as a class's methods are."""

    __slots__ = ("_definitions", "_loaded", "_scope")

    def __init__(self, scope: Scope, definitions: Iterable[Definition]) -> None:
        self._scope, self._definitions = scope, {d.name: d for d in reversed(list(definitions))}
        self._loaded: dict[str, object] = {}

    def __getattr__(self, name: str) -> object:
        if name not in self._definitions:
            raise AttributeError(f"nothing named {name} is defined", name=name, obj=self)
        if name not in self._loaded:
            self._loaded[name] = self._scope.load(self._definitions[name])
        return self._loaded[name]


class Entry(NamedTuple):
    definition: Definition
    members: tuple[str, ...] = ()  # the functions that belong to the layer, when not all of the owner's do
    loose: bool = False  # the members are functions of the file, not methods of the definition
    guessed: bool = False


def layers_in(scope: Scope) -> list[str]:
    """The layers that something in the scope is named after. A network is checked only on request."""
    names = [d.name for d in scope.definitions if d.kind == "class" or _is_step(d.name)]
    names += [member for d in scope.definitions for member in d.members if _is_step(member) and member != "step"]
    names += [name for _, names in scope.problems for name in names]
    return [layer for layer in LAYERS[:-1] if any(is_named(name, layer) for name in names)]


def is_named(name: str, layer: str) -> bool:
    said = layers_named(name)
    if layer == "network":  # `affine_relu` and `linear_activation_forward` are networks of one Linear
        fused = "linear" in said and (len(said) > 1 or "activation" in spelt(name))
        return ("network" in said or fused) and not said & {"other", "loss", *LOSSES}
    return said == {layer} and stage(name) != "ignored"


def entries(scope: Scope, layer: str, wanted: str = "") -> Iterator[Entry]:
    """The likeliest first: those that are named after the layer, and then guesses."""
    definitions = [d for d in scope.definitions if not d.name.startswith("__")]
    if wanted:
        yield from [_entry(d, definitions, layer) for d in definitions if d.name == wanted][:1]
        return
    seen = set()
    for entry in _named(definitions, layer, layer):
        seen.add(entry.definition)
        yield entry
    guesses = [entry for other in _ALSO_CALLED.get(layer, ()) for entry in _named(definitions, other, layer)]
    guesses += _unnamed(definitions, layer)[:_MAX_GUESSES]
    if layer == "network":  # a fused layer may be named after either of its halves
        guesses += [
            Entry(d) for d in definitions if d.kind == "class" and layers_named(d.name) & {"linear", *ACTIVATIONS}
        ]
    yield from (guess._replace(guessed=True) for guess in guesses if guess.definition not in seen)


def _is_step(name: str) -> bool:
    """Whether a name can be that of a layer or its forward function."""
    return stage(name) in ("", "forward", "compute") or spelt(name) == "step" or gives_both(name)


def _named(definitions: Sequence[Definition], name: str, layer: str) -> Iterator[Entry]:
    files = list(dict.fromkeys(d.file for d in definitions))
    named = [d for d in reversed(definitions) if is_named(d.name, name)]
    # The preferred file; public names; a class before the helpers that it wraps; the plainest name; the last written.
    kinds = ("class", "function", "value")
    named.sort(key=lambda d: (files.index(d.file), d.name[0] == "_", kinds.index(d.kind), _padding(d.name)))
    for definition in named:
        if definition.kind == "class" or _is_step(definition.name) or stage(definition.name) == "init":
            yield _entry(definition, definitions, layer)
    for definition in reversed(definitions) if name not in ("network", "loss") else ():
        # Such as `Activations.relu` or `Network.sigmoid`. A lone `step` may be an optimiser's.
        members = sorted(member for member in definition.members if is_named(member, name))
        if any(map(_is_step, members)) and definition not in named:
            yield Entry(definition, tuple(members), guessed=members == ["step"])


def _padding(name: str) -> tuple[bool, int]:
    """`linear_forward` is plainer than `linear_activation_forward`, and either beats `init_linear`."""
    filler = {"forward", "layer", "my", "function", "fn", "loss", "re", "lu", "ge", "si"}
    return stage(name) == "init", sum(word not in filler for word in spelt(name).split("_"))


def _unnamed(definitions: Sequence[Definition], layer: str) -> list[Entry]:
    free = [d for d in definitions if not layers_named(d.name) and stage(d.name) != "ignored"]
    classes = [d for d in reversed(free) if d.kind == "class"]
    classes.sort(key=lambda d: not any(stage(member) in ("forward", "backward") for member in d.members))
    functions = [d for d in free if d.kind == "function" and (_is_step(d.name) or stage(d.name) == "init")]
    functions.sort(key=lambda d: (stage(d.name) != "forward", stage(d.name) == "init"))
    values = [d for d in free if d.kind == "value" and ("activ" in d.name.lower() or not classes + functions)]
    return [_entry(definition, definitions, layer) for definition in classes + functions + values]


def _entry(definition: Definition, definitions: Sequence[Definition], layer: str) -> Entry:
    """A function comes with its companions: those named after the same layer, or failing that after none."""
    if definition.kind == "class":
        return Entry(definition)
    said, own = layers_named(definition.name), set(spelt(definition.name).split("_"))

    def distance(other: Definition) -> tuple[bool, bool, int]:
        unshared = own ^ set(spelt(other.name).split("_"))
        return other.file != definition.file, other.name[0] == "_", len(unshared - {"forward"})

    near = [d for d in definitions if d.kind == "function" or (d.kind == "value" and stage(d.name))]
    near = sorted((d for d in near if d != definition and stage(d.name) != "ignored"), key=distance)
    same = [d.name for d in near if said and layers_named(d.name) == said]
    same = same or [d.name for d in near if said == {"gelu_tanh"} and layers_named(d.name) == {"gelu"}]
    taken = {_job(name) for name in same}
    general = [d.name for d in near if d.file == definition.file and _job(d.name) not in taken]
    akin = {"network", "loss"} if layer == "network" else set()  # as in `build_model` and `loss_and_grads`
    general = [name for name in general if layers_named(name) <= (akin if stage(name) else set())]
    return Entry(definition, (definition.name, *same, *general), loose=True)


def _job(name: str) -> str:
    return stage(name).replace("backward", "derivative")
