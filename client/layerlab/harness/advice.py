"""What to do about code that could not be called. A student cannot change an assignment's options."""

from layerlab.harness.conventions import CONVENTIONS
from layerlab.harness.wording import say
from layerlab.v1.check_pb2 import Exercise
from layerlab.v1.report_pb2 import Text


def when_uncallable(exercise: Exercise, stage: str) -> list[Text]:
    """`stage` is "forward" or "backward"."""
    stated = ", ".join(f"{key} = {exercise.conventions[key]}" for key in CONVENTIONS if key in exercise.conventions)
    reminder = [say("Check that the code does what is stated for it: {stated}.", stated=stated)] if stated else []
    if exercise.for_marks:
        advice = say(
            "Use the names and arguments that the assignment gives, or else the usual forward(x) and "
            "backward(grad_output). Your instructor can also state in the assignment how the code is called."
        )
    elif stage == "forward":
        advice = say(
            'State how it is called, as in build="(inputs, outputs)" and forward="run(x)", or give an adapter function.'
        )
    else:
        advice = say('State how it is called, as in backward="back(grad_output, cache)", or give an adapter function.')
    return [*reminder, advice]
