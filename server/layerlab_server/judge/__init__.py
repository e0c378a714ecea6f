"""Draws cases, compares a learner's arrays with the core's, and names the mistake. All of it is pure functions.

`draw` asks the exercise's kind (`kinds/`) for cases. For `assess`, start at `verdict.py`:

1. `choice` picks one of the attempt's readings, by making a `comparison` of each with the right answers.
2. `naming` finds which of the `mistakes/` reproduces each wrong result.
3. `describe` puts each problem into words, `conduct` and `fresh` judge what is not a number, and `read_as` says
   which conventions the verdict rests on.
"""

import numpy as np

from layerlab.harness.records import Case
from layerlab.v1.check_pb2 import Exercise
from layerlab_server.judge.exercises import kind_of, validate
from layerlab_server.judge.relate import relate
from layerlab_server.judge.verdict import assess, verdict_only

__all__ = ["assess", "draw", "parts", "relate", "validate", "verdict_only"]


def draw(exercise: Exercise, seed: int) -> list[Case]:
    """The smallest case comes first."""
    return kind_of(exercise).draw(np.random.default_rng(seed))


def parts(exercise: Exercise) -> list[str]:
    return kind_of(exercise).parts()
