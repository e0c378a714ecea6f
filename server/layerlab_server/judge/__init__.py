"""Draws cases, compares a learner's arrays with the core's, and names the mistake. All of it is pure functions."""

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
