"""From an attempt to a report: one reading is chosen for every case and part, and its problems become findings."""

from collections.abc import Sequence

import numpy as np

from layerlab.harness.advice import when_uncallable
from layerlab.harness.conventions import CONVENTIONS
from layerlab.harness.records import UNCALLABLE, Attempt, Case
from layerlab.harness.wording import error, note, say
from layerlab.v1 import report_pb2 as pb
from layerlab.v1.check_pb2 import Exercise
from layerlab_server.judge import conduct
from layerlab_server.judge.choice import best_reading
from layerlab_server.judge.comparison import Comparison, part_of
from layerlab_server.judge.describe import describe
from layerlab_server.judge.exercises import kind_of
from layerlab_server.judge.fresh import fresh_layer
from layerlab_server.judge.naming import name_mistake
from layerlab_server.judge.read_as import read_as

_MAX_REMARKS = 8
_MAX_NAME = 200
_ON_REQUEST = ("vector", "fresh")  # the cases of optional parts


def verdict_only(exercise: Exercise, outcome: pb.Outcome.ValueType, *findings: pb.Finding) -> pb.Report:
    """For code that gave no arrays to judge."""
    state = pb.PART_STATE_FAILED if outcome == pb.OUTCOME_WRONG else pb.PART_STATE_SKIPPED
    parts = [pb.Part(name=name, state=state) for name in kind_of(exercise).parts()]
    return pb.Report(layer=exercise.layer, outcome=outcome, parts=parts, findings=findings)


@np.errstate(all="ignore")
def assess(exercise: Exercise, cases: Sequence[Case], attempt: Attempt) -> pb.Report:
    """Nothing in the attempt is trusted: a part passes only on arrays that match the core's."""
    kind, remarks = kind_of(exercise), attempt.remarks[:_MAX_REMARKS]
    best = best_reading(kind, cases, attempt)
    if best is None:
        if any(remark.severity == pb.SEVERITY_ERROR for remark in remarks):
            return verdict_only(exercise, pb.OUTCOME_UNCHECKED, *remarks)
        return verdict_only(exercise, pb.OUTCOME_MISSING, error(_missing(exercise)), *remarks)
    report = _Verdict(best).report()
    report.findings.extend(note(*remark.sentences, frames=remark.frames) for remark in remarks)
    return report


def _missing(exercise: Exercise) -> pb.Text:
    layer = exercise.entry or exercise.layer
    if exercise.for_marks:
        return say(
            "Nothing here is named after {layer} or behaves like it. If it is there, name it {layer}, and check that the file was saved and handed in.",
            layer=layer,
        )
    return say(
        "Nothing here is named after {layer} or behaves like it. If it is there, give its name as the entry.",
        layer=layer,
    )


class _Verdict:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        waived = comparison.kind.waived(comparison.reading)
        self.states = {part: pb.PART_STATE_PASSED for part in comparison.kind.parts() if part not in waived}
        self.findings: list[pb.Finding] = []
        self.no_verdict = False
        self.side_effects = list(conduct.side_effects(comparison))
        self.overwrites = any(finding.mistake == "mutates_input" for finding in self.side_effects)

    def report(self) -> pb.Report:
        comparison = self.comparison
        if doubt := comparison.kind.doubt(comparison):
            self._withhold(doubt)
        else:
            self._judge()
        conventions = dict(comparison.reading.conventions if "output" in comparison.absent else comparison.conventions)
        if "grad_weight" in self.states and conventions.get("reduction") == "sum" and "loss" not in conventions:
            del conventions["reduction"]  # it goes without saying
        return pb.Report(
            layer=comparison.kind.layer,
            entry=comparison.reading.entry[:_MAX_NAME],
            file=comparison.reading.file[:_MAX_NAME],
            outcome=self._outcome(),
            parts=[pb.Part(name=name, state=state) for name, state in self.states.items()],
            findings=sorted(self.findings, key=lambda finding: finding.severity),
            read_as=read_as(conventions),
            conventions={k: v for k, v in conventions.items() if k in comparison.kind.statable and v in CONVENTIONS[k]},
            uses=[name[:_MAX_NAME] for name in comparison.reading.uses[:_MAX_NAME]],
            curves=comparison.kind.curves(comparison) if comparison.problems else (),
        )

    def _judge(self) -> None:
        comparison = self.comparison
        self._absences()
        self._problems()
        further = [name for name in comparison.cases if name not in (*comparison.ordinary, *_ON_REQUEST)]
        self._further("robustness", further)
        for part in comparison.kind.exercise.also:
            if part == "vector":
                self._further(part, [part])
            else:
                self._fresh(part)
        for finding in (*self.side_effects, *(conduct.rulings(comparison) if comparison.has_output else ())):
            self._add(finding)

    def _withhold(self, doubt: pb.Finding) -> None:
        """A doubt about a gradient is raised only once the output is right."""
        self.no_verdict, self.findings = True, [doubt]
        self.states = dict.fromkeys(self.states, pb.PART_STATE_SKIPPED)
        if doubt.part != "output":
            self.states["output"] = pb.PART_STATE_PASSED

    def _outcome(self) -> pb.Outcome.ValueType:
        states = set(self.states.values())
        if self.no_verdict:
            return pb.OUTCOME_UNCHECKED
        if pb.PART_STATE_FAILED in states:
            return pb.OUTCOME_WRONG
        return pb.OUTCOME_RIGHT if states == {pb.PART_STATE_PASSED} else pb.OUTCOME_UNWRITTEN

    def _add(self, finding: pb.Finding) -> None:
        """One mistake makes one finding, however many parts it spoils."""
        if finding.severity == pb.SEVERITY_ERROR:
            self.states[finding.part] = pb.PART_STATE_FAILED
        if not any(_repeats(finding, earlier) for earlier in self.findings):
            self.findings.append(finding)

    def _absences(self) -> None:
        comparison = self.comparison
        never_ran = not any("output" in comparison.results[name] for name in comparison.ordinary)
        unwritten = []
        for role in comparison.absent:
            fault = comparison.fault("batch", role)
            if fault and fault.kind == UNCALLABLE:
                self._uncallable(role, fault.message)
            elif role == "output" or not never_ran or "output" in comparison.absent:
                self.states[part_of(role)] = pb.PART_STATE_UNWRITTEN
                unwritten.append(part_of(role))
            else:
                self.states[part_of(role)] = pb.PART_STATE_SKIPPED
        if unwritten and not self.no_verdict:
            sentences = [say("Not written yet: {parts}.", parts=", ".join(dict.fromkeys(unwritten)))]
            if unwritten == ["grad_bias"] and comparison.conventions.get("bias") == "none":
                sentences.append(say("The layer has no bias, and this assignment asks for one."))
            elif "output" not in unwritten:
                sentences.append(say("If it is written, check that it is returned, or kept on the layer."))
            self.findings.append(error(*sentences, part=unwritten[0]))

    def _uncallable(self, role: str, message: str) -> None:
        self.states[part_of(role)] = pb.PART_STATE_SKIPPED
        if not self.no_verdict:
            fact = say(
                "We could not run the code for {part}, so this is no verdict on it: {message}",
                part=part_of(role),
                message=message[: 2 * _MAX_NAME],
            )
            advice = when_uncallable(self.comparison.kind.exercise, "backward")
            self.findings.append(error(fact, *advice, part=part_of(role)))
        self.no_verdict = True

    def _problems(self) -> None:
        comparison = self.comparison
        for problem in comparison.problems.values():
            part = part_of(problem.role)
            if problem.consequence and problem.crashed:
                if self.states[part] == pb.PART_STATE_PASSED:
                    self.states[part] = pb.PART_STATE_SKIPPED
            elif problem.consequence or (
                self.overwrites and not problem.mistake and not problem.crashed and part != "output"
            ):
                self.states[part] = pb.PART_STATE_FAILED
            else:
                self._add(describe(comparison, problem, part))
        for role in comparison.roles:  # a part passes only on every one of its cases
            ran = all(role in comparison.results[name] for name in comparison.ordinary)
            if not ran and self.states[part_of(role)] == pb.PART_STATE_PASSED:
                self.states[part_of(role)] = pb.PART_STATE_SKIPPED

    def _further(self, part: str, names: list[str]) -> None:
        if not self.comparison.has_output:
            self.states[part] = pb.PART_STATE_SKIPPED
            return
        # The sorts of case, such as `large`, that have had their error. Writing into integers is part of overwriting.
        told = {"integers"} if self.overwrites else set()
        for name in names:
            sort = name.partition("_")[0]
            for problem in self.comparison.problems_in(name):
                name_mistake(self.comparison, problem, name)
                if sort not in told and (problem.mistake or not told):
                    self._add(describe(self.comparison, problem, part))
                    if not (problem.mistake and problem.mistake.passes):
                        told.add(sort)

    def _fresh(self, part: str) -> None:
        findings = fresh_layer(self.comparison, part)
        if findings is None:
            self.states[part] = pb.PART_STATE_UNWRITTEN
            self.findings.append(error(say("Not written yet: {parts}.", parts=part), part=part))
        for finding in findings or ():
            self._add(finding)


def _repeats(finding: pb.Finding, earlier: pb.Finding) -> bool:
    if finding.mistake:
        return (finding.mistake, finding.severity) == (earlier.mistake, earlier.severity)
    return finding.sentences[:1] == earlier.sentences[:1]
