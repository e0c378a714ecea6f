"""An exercise as it will be written, and the assignment file that holds such exercises."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from layerlab.v1.assignment_pb2 import Task
from layerlab.v1.check_pb2 import Exercise

_POINTS = {"linear": 6, "network": 6}

_HEAD = """\
# Grade a class:     layerlab grade {id}.toml submissions.zip --out results
# Try one answer:    layerlab submit --practice {id}.toml {id}.ipynb
# Run it live:       layerlab course publish {id}.toml

id = "{id}"
# title = "Layers from scratch"

# due = "2027-02-12 23:59 America/New_York"   # a time always has its zone
# late_penalty = "10%"                        # of the total, for each day or part of one
# cutoff = "2027-02-15 23:59 America/New_York"
# max_attempts = 5
# counts = "best"                             # or "last"
# feedback = "full"                           # or "parts", "score", "none"
# full_feedback = "cutoff"                    # when what was held back is shown
"""

_TAIL = """\
# An exercise may also have:
#   entry = "MyLayer"       the class or function to grade; by default it is looked for
#   also = ["vector"]       further parts; a Linear also offers "xavier" and "param_count"
#   reduction = "mean"      a convention; by default any usual one is accepted

# A question that a person marks:
# [[exercise]]
# id = "essay"
# manual = true
# points = 4
"""


@dataclass
class Draft:
    exercise: Exercise
    seen: dict[str, str] = field(default_factory=dict)  # the solution's conventions that need not be stated
    skeleton: dict[str, str] = field(default_factory=dict)  # by name, the solution's definitions without their bodies

    @property
    def task(self) -> Task:
        return Task(id=self.exercise.layer, points=_POINTS.get(self.exercise.layer, 2), exercise=self.exercise)


def assignment_toml(assignment_id: str, drafts: Sequence[Draft]) -> str:
    exercises = ["".join(f"{line}\n" for line in _lines(draft)) for draft in drafts]
    return "\n".join([_HEAD.format(id=assignment_id), *exercises, _TAIL])


def _lines(draft: Draft) -> Iterator[str]:
    exercise = draft.exercise
    stack = [int(item) if item.isdecimal() else item for item in exercise.stack]
    given = {"layer": exercise.layer, "points": int(draft.task.points), "entry": exercise.entry, "stack": stack}
    given |= {"slope": exercise.slope, **dict(sorted(exercise.conventions.items()))}
    yield "[[exercise]]"
    yield from (_line(key, value) for key, value in given.items() if value)
    if draft.seen:
        yield "# Your solution also has these conventions. Uncomment one to require it."
        yield from (f"# {_line(key, value)}" for key, value in sorted(draft.seen.items()))


def _line(key: str, value: object) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
