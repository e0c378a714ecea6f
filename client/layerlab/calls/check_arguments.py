"""What `lab.check` makes of its arguments."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType

from layerlab.errors import InvalidInput
from layerlab.harness.conventions import CONVENTIONS, LAYERS
from layerlab.harness.live import Live
from layerlab.harness.scope import Scope
from layerlab.harness.source import Files
from layerlab.layers import Activation, Linear
from layerlab.v1.check_pb2 import Exercise

_SPELLINGS = {layer.replace("_", ""): layer for layer in LAYERS} | {
    "dense": "linear",
    "affine": "linear",
    "swish": "silu",
    "bce": "binary_cross_entropy",
    "mlp": "network",
}
_STACK_WORD = re.compile(r"""[^\s,，\[\]()'"]+""")


def exercise_from(
    entry: str,
    adapter: object,
    also: str | Sequence[str],
    slope: float | None,
    stack: Sequence[object],
    stated: Mapping[str, str],
) -> Exercise:
    """All but the layer. The server checks the values, and this only what it could not be sent."""
    if unknown := [key for key in stated if key not in CONVENTIONS]:
        raise InvalidInput(
            f"check() has no argument or convention {unknown[0]!r}. The conventions are: {', '.join(CONVENTIONS)}.",
            "BAD_ARGUMENT",
        )
    if not (adapter is None or callable(adapter) or isinstance(adapter, Path)):
        raise InvalidInput(f"adapter is a function or a Path, not {adapter!r:.40}.", "BAD_ARGUMENT")
    try:
        return Exercise(
            entry=entry,
            conventions={key: str(value) for key, value in stated.items()},
            adapter=adapter.read_text(encoding="utf-8-sig") if isinstance(adapter, Path) else "",
            also=[also] if isinstance(also, str) else also,
            slope=slope,
            stack=_stack(stack),
        )
    except (OSError, UnicodeError) as failure:
        raise InvalidInput(f"The adapter's file cannot be read: {failure}", "BAD_ARGUMENT") from None
    except TypeError:
        raise InvalidInput(
            "entry is a name, also is a list of names, slope is a number, and stack is a list.", "BAD_ARGUMENT"
        ) from None


def _stack(stack: Sequence[object]) -> list[str]:
    words: list[str] = []
    width = None
    for item in _STACK_WORD.findall(stack) if isinstance(stack, str) else stack:
        if not isinstance(item, Linear):
            words.append(item.name if isinstance(item, Activation) else _spelt(str(item)))
            continue
        if width is None:
            words.insert(0, str(item.in_features))
        elif width != item.in_features:
            raise InvalidInput(f"{item} cannot follow a layer that has {width} outputs.", "SHAPE_MISMATCH")
        width = item.out_features
        words.append(str(width))
    return words


def _spelt(name: str) -> str:
    """Our name for `LeakyReLU`, `cross-entropy` or `Dense`. Any other word is left for the server to refuse."""
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", name).lower(), name.strip())


def layer_names(layer: object) -> list[str]:
    if isinstance(layer, list | tuple):
        return list(dict.fromkeys(name for item in layer for name in layer_names(item)))
    if isinstance(layer, Linear | Activation):
        return ["linear" if isinstance(layer, Linear) else layer.name]
    if isinstance(layer, str):
        return [_spelt(name) for name in layer.split(",")]
    raise InvalidInput(f"layer is a name such as 'linear' or 'gelu', not {layer!r:.40}.", "BAD_ARGUMENT")


def _flattened(code: Sequence[object]) -> Iterator[object]:
    for item in code:
        if type(item) in (list, tuple):  # a named tuple of functions is a layer in itself
            yield from _flattened(item)  # type: ignore[arg-type]
        elif isinstance(item, dict) and "__name__" in item:  # globals()
            module = ModuleType(item["__name__"])
            vars(module).update(item)
            yield module
        else:
            yield item


def scope_from(given: Sequence[object]) -> Scope:
    code = list(_flattened(given))
    paths = [Path(item).expanduser() for item in code if isinstance(item, str | os.PathLike)]
    if not paths:
        return Live(*code)
    if len(paths) < len(code):
        raise InvalidInput(
            "Give check() either objects or paths, not both. A layer's name goes in layer='...'.", "BAD_ARGUMENT"
        )
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            raise InvalidInput(f"There is no file {str(path)!r:.200} (looking from {Path.cwd()}).", "FILE_NOT_FOUND")
    return Files.from_path(*paths)
