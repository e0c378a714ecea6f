"""A plan is one answer to each question about calling a layer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from layerlab.harness.calling.arguments import Call
from layerlab.harness.calling.forms import Form
from layerlab.harness.calling.homes import Homes
from layerlab.harness.calling.methods import is_autograd_function
from layerlab.harness.calling.paths import Path, show
from layerlab.harness.calling.supplies import Supplies


class Source(NamedTuple):
    """Where a gradient is read."""

    path: Path
    stepped: bool = False  # what is there is the parameter after an update, not its gradient


@dataclass(frozen=True)
class Plan:
    # How is it built?
    owner: Any
    supplies: Supplies
    build: Call | None = None  # None uses the owner itself
    copied: bool = False  # ... or a copy of it
    setup: tuple[Call, ...] = ()
    # Where do the parameters go?
    lazy: bool = False  # the first forward creates them
    homes: Homes = ()
    settings: tuple[tuple[Path, float], ...] = ()  # a learning rate or a momentum that is kept on the layer
    # How is it called?
    form: Form = Form("rows")  # noqa: RUF009 (it is frozen)
    feeds: tuple[tuple[str, str], ...] = (("x", "x"),)  # (role, the case's array); the first is the layer's input
    forward: Call = Call("")  # noqa: RUF009
    before: Call | None = None  # a loss may take the prediction in one call, and the target in the next
    backward: tuple[Call, ...] = ()
    autograd: bool = False
    uncallable: str = ""  # a backward function that no call fits
    # Where do the results appear?
    output: Path = ()
    sources: Mapping[str, Source] = field(default_factory=dict)
    ascends: bool = False  # an update adds, since the upstream gradient is taken to be target - output
    count: Call | None = None  # says how many parameters there are
    # How are gradients cleared?
    between: tuple[Call, ...] = ()
    wipes: bool = False  # by something outside the layer, which we stand in for
    conventions: Mapping[str, str] = field(default_factory=dict)

    @property
    def roles(self) -> set[str]:
        return {role for call in (self.build, *self.setup, self.forward, *self.backward) if call for role in call.roles}

    @property
    def built_on_data(self) -> bool:
        return self.build is not None and bool({self.feeds[0][0], "target"} & set(self.build.roles))

    @property
    def hands_parameters(self) -> bool:
        """Whether they are arguments, and not kept by the layer."""
        return bool(self.homes) and self.homes[0].weight[1] == "pairs"

    def described(self) -> dict[str, str]:
        """Its answers, as conventions."""
        seen = {**self.form.conventions, **self.conventions, "forward": str(self.forward)}
        seen |= self.homes[0].layout.conventions if self.homes else {}
        seen |= {"backward": str(self.backward[0])} if self.backward else {}
        seen |= {"update": "adds"} if self.ascends else {}
        if self.sources:
            seen["gradients"] = self._gradients()
            places = {role: source.path for role, source in self.sources.items()}
            if all(len(path) == 3 and path[0] == "backward" and isinstance(path[2], int) for path in places.values()):
                seen["returns"] = ", ".join(sorted(places, key=places.__getitem__))
            elif seen["gradients"] == "attributes":
                seen["places"] = ", ".join(show(path) for path in places.values() if path[0] == "layer")
        return seen

    def _gradients(self) -> str:
        *_, last = self.sources.values()
        if self.autograd:
            return "returned" if is_autograd_function(self.owner) else "autograd"
        if last.stepped:
            return "update"
        return "returned" if last.path[0] in ("forward", "backward") else "attributes"

    def but(self, **changes: Any) -> "Plan":
        """`dataclasses.replace`, which is five times slower."""
        plan = object.__new__(Plan)
        vars(plan).update(vars(self), **changes)
        return plan
