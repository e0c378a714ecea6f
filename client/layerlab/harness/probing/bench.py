"""Runs a plan for the search, within a budget, and remembers what went wrong."""

from typing import NamedTuple

from layerlab.harness.calling.faults import FAILURES
from layerlab.harness.calling.observe import piece
from layerlab.harness.calling.plan import Plan
from layerlab.harness.calling.trial import Trial
from layerlab.harness.records import Arrays
from layerlab.harness.scope import LoadError

_MAX_TRIALS = 1500


class Miss(NamedTuple):
    plan: Plan
    stage: str  # "build", "forward", "backward", or "signature" when no call fits the function
    failure: BaseException | None = None  # None when the call gave nothing of the right shape
    blank: bool = False  # it is a template that is not filled in


class Bench:
    def __init__(self) -> None:
        self.misses: list[Miss] = []
        self._trials = 0

    def missed(self, stage: str, since: int = 0) -> list[Miss]:
        return [miss for miss in self.misses[since:] if miss.stage == stage]

    def build(self, plan: Plan, inputs: Arrays) -> Trial | None:
        self._trials += 1
        if self._trials > _MAX_TRIALS:
            return None
        pieces = plan.form.pieces(inputs["x"])
        try:
            return Trial(plan, inputs if pieces is None else piece(inputs, pieces[0]))
        except FAILURES as failure:
            self._record(plan, "build", failure)
            return None

    def forward(self, plan: Plan, inputs: Arrays) -> Trial | None:
        trial = self.build(plan, inputs)
        try:
            if trial:
                trial.place().forward()
        except FAILURES as failure:
            self._record(plan, "forward", failure)
            return None
        return trial

    def backward(self, trial: Trial) -> bool:
        try:
            trial.backward()
        except FAILURES as failure:
            self._record(trial.plan, "backward", failure)
            return False
        return True

    def _record(self, plan: Plan, stage: str, failure: BaseException) -> None:
        if isinstance(failure, LoadError):
            raise failure
        self.misses.append(Miss(plan, stage, failure, isinstance(failure, NotImplementedError)))
