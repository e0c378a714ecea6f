"""What makes a list of tasks valid, in an assignment and in practice."""

from collections.abc import Sequence

from layerlab.v1.assignment_pb2 import Task
from layerlab_server import judge
from layerlab_server.course import inputs, marks
from layerlab_server.errors import invalid

MOST_TASKS, MOST_POINTS = 100, 1_000_000


def completed_tasks(given: Sequence[Task]) -> list[Task]:
    """Checked copies, each with an id, and under an assignment's rulings."""
    if not given:
        raise invalid("BAD_ASSIGNMENT", "An assignment needs at least one exercise.")
    inputs.at_most("exercises", given, MOST_TASKS)
    tasks = [_completed(task) for task in given]
    inputs.distinct("The exercise id", (task.id for task in tasks))
    return tasks


def _completed(given: Task) -> Task:
    name = inputs.text("An exercise's id", given.id or given.exercise.layer, 200, needed=True)
    if not 0 <= given.points <= MOST_POINTS:
        raise invalid("BAD_ASSIGNMENT", f"{name}: points are from 0 to {MOST_POINTS:,}, not {given.points:g}.")
    if given.manual:
        if given.exercise.ByteSize() or given.weights:
            raise invalid("BAD_ASSIGNMENT", f"{name}: a manual exercise has no layer and no weights.")
        return Task(id=name, points=given.points, manual=True)
    task = Task(id=name, points=given.points, exercise=marks.exercise_of(given), weights=given.weights)
    judge.validate(task.exercise)
    marks.validate_weights(task)
    return task
