"""An activation: forward takes x, and backward is the whole gradient or a bare derivative."""

from collections.abc import Iterator, Sequence

from layerlab.harness.calling.arguments import REQUIRED, Call, Parameter
from layerlab.harness.calling.methods import Methods
from layerlab.harness.calling.paths import Path
from layerlab.harness.calling.plan import Plan, Source
from layerlab.harness.calling.supplies import Supplies
from layerlab.harness.calling.trial import Trial
from layerlab.harness.conventions import slope_of
from layerlab.harness.kinds.kind import Builder, Fit, Kind, Offer, distinct
from layerlab.harness.names import gives_both, stage, suggests
from layerlab.harness.records import Case
from layerlab.harness.scope import Scope
from layerlab.tensors import Array
from layerlab.v1.check_pb2 import Exercise

_FROM_FORWARD = ("x", "output", "cache", "context")


class Activation(Kind):
    def __init__(self, exercise: Exercise, cases: Sequence[Case], scope: Scope) -> None:
        super().__init__(exercise, cases, scope)
        self.probe = cases[0].inputs
        self.shapes_hide_form = exercise.layer == "softmax"
        self.samples = Kind.samples if self.shapes_hide_form else ("rows", "vector", "column", "scalar")
        if self.stated.get("samples") == "columns":
            self.samples = ("columns",)
        self._default_slope: object = None

    def supplies(self) -> Supplies:
        return {**super().supplies(), "slope": lambda given: slope_of(self.exercise)}

    def settings(self, parameter: Parameter) -> Sequence[str]:
        layer, default = self.exercise.layer, parameter.default
        if (
            layer == "leaky_relu"
            and suggests(parameter.name, "slope")
            and (parameter.name != "a" or default is not REQUIRED)
        ):
            # A second default that differs from the first is the learner's mismatch, which must show.
            self._default_slope = default if self._default_slope is None else self._default_slope
            same = default is REQUIRED or self._default_slope in (default, REQUIRED)
            return ["slope"] if same or self.exercise.HasField("slope") else []
        if layer.startswith("gelu") and suggests(parameter.name, "approximate"):
            words, flags = ("word_tanh", "true") if layer == "gelu_tanh" else ("word_none", "false")
            return [words if isinstance(default, str | None) else flags]
        if default is not REQUIRED and parameter.name in ("alpha", "eta"):
            return []
        return ["one"] if parameter.name == "beta" and default is REQUIRED else super().settings(parameter)

    def forwards(self, plan: Plan, methods: Methods, method: str, build: Builder) -> Iterator[list[Plan]]:
        for call in self.forward_calls(methods, method, ("x",), ("x",))[:2]:
            yield [self.with_forward(plan, methods, call)]

    def backward_methods(self, plan: Plan, methods: Methods, trial: Trial) -> tuple[list[str], bool]:
        return ([], False) if self.exercise.layer == "step" else super().backward_methods(plan, methods, trial)

    def offers(self, plan: Plan, method: str, found: list[Parameter], trial: Trial) -> Iterator[Offer]:
        data = [p.name for p in found if p.default is REQUIRED and not self.backward_settings(plan, method, p)]
        if any(len(name) > 1 and suggests(name, "target") for name in data):
            return  # it is fused with a loss, and is for that exercise
        optional = any(p.default is None and suggests(p.name, "grad_output") for p in found)
        whole = stage(method) == "backward" or not method or optional
        unexplained = any(not any(suggests(name, role) for role in _FROM_FORWARD) for name in data)
        needs = ["grad_output"] if whole and unexplained else []
        # A lone argument is the point to differentiate at, unless the layer could have kept that itself.
        keeps = bool(plan.build or plan.copied) and "derivative" not in self.stated
        is_point = stage(method) == "derivative" and any(suggests(name, "x") for name in data)
        upstream = ["grad_output"] if len(data) > 1 or whole or (keeps and not is_point) else []
        cache = ["cache"] if "cache" in trial.given else []
        if cache and len(data) > 1:
            yield [*upstream, *cache], needs
        yield [*upstream, "x", "output", *cache], needs

    def with_backward(self, plan: Plan, call: Call) -> list[Plan]:
        points = [role for role in call.roles if role in ("x", "output")]
        seen = {"derivative": "input" if points == ["x"] else "output"} if len(points) == 1 else {}
        return [plan.but(backward=(call,), conventions={**plan.conventions, **seen})]

    def gradients(self, trial: Trial, new: dict[Path, Array]) -> list[Fit]:
        plan, shape = trial.plan, trial.inputs["x"].shape
        if not plan.backward and not plan.autograd:
            return [self._without_backward(trial, new)]
        bare = bool(plan.backward) and "grad_output" not in plan.backward[0].roles
        taken = {path: array for path in new if (array := plan.form.take(new[path])) is not None}
        returned = {path: array for path, array in taken.items() if path[0] == "backward"}
        upstream = trial.inputs["grad_output"].tobytes()
        pool = returned or {path: array for path, array in taken.items() if array.tobytes() != upstream}
        role = "derivative" if bare else "grad_input"
        if fitting := distinct({path: array for path, array in pool.items() if array.shape == shape}):
            return [Fit(plan.but(sources={role: Source(path)}), clean=True) for path in fitting[:2]]
        for path, array in returned.items():
            jacobian = bare and array.shape == (*shape, *shape[-1:])
            return [Fit(plan.but(sources={"jacobian" if jacobian else role: Source(path)}), clean=jacobian)]
        return [Fit(plan, settled=True)]

    def _without_backward(self, trial: Trial, new: dict[Path, Array]) -> Fit:
        """What forward returns beside the output is a cache, unless a name says that it is the derivative."""
        plan = trial.plan
        named = [role for name, role in trial.returned_names(2).items() if stage(name) == "derivative"]
        for path in [path for path in new if path[0] == "forward" and path != plan.output]:
            if gives_both(plan.forward.method) or f"returned{path[-1]}" in named:
                return Fit(plan.but(sources={"derivative": Source(path)}), clean=True)
        return Fit(plan, settled=True, clean=self.exercise.layer == "step" or self.stated.get("gradients") == "none")
