"""Numbers, places and shapes as a learner reads them."""

from collections.abc import Iterable, Mapping

from layerlab.harness.wording import say
from layerlab.v1.report_pb2 import Text

_MAX_LISTED = 8


def short(number: float, digits: int = 4) -> str:
    return f"{number + 0:.{digits}g}"


def apart(actual: float, expected: float) -> tuple[str, str]:
    """With as many digits as it takes to see the difference."""
    digits = next((n for n in range(4, 12) if short(actual, n - 1) != short(expected, n - 1)), 12)
    return short(actual, digits), short(expected, digits)


def listed(numbers: Iterable[float]) -> str:
    items = [short(number) for number in numbers]
    return f"[{', '.join(items[:_MAX_LISTED] + ['...'] * (len(items) > _MAX_LISTED))}]"


def as_learners(role: str, axes: tuple[int, ...], conventions: Mapping[str, str]) -> tuple[int, ...]:
    """An index or a shape, in the learner's layout."""
    turned = conventions.get("weight") == "in_out" if "weight" in role else conventions.get("samples") == "columns"
    return axes[::-1] if turned else axes


def wrong_entry(
    role: str, index: tuple[int, ...], actual: str, expected: str, batch: int, conventions: Mapping[str, str]
) -> Text:
    at = f"{role}[{', '.join(map(str, as_learners(role, index, conventions)))}]" if index else role
    return say(
        "{at} is {actual}, expected {expected} (batch of {batch}).",
        at=at,
        actual=actual,
        expected=expected,
        batch=batch,
    )
