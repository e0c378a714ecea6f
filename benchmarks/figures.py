"""Timing a call, and printing what several rounds of it gave."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

Rounds = Sequence[float]  # one figure from each round, in seconds


def typical_seconds(call: Callable[[], object], seconds: float, fewest: int = 1) -> float:
    """The median of as many calls as fit, leaving out the first quarter as a warm-up."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < fewest:
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 4 :])


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def spread(rounds: Rounds) -> str:
    """Half the distance between the quartiles, as a share of the median."""
    low, middle, high = statistics.quantiles(rounds, method="inclusive")
    return f"±{(high - low) / 2 / middle:.0%}"


def timed(rounds: Rounds) -> str:
    return f"{duration(statistics.median(rounds))} {spread(rounds)}"


def ratio(above: Rounds, below: Rounds) -> str:
    """Taken within each round, so that a slow spell of the machine falls on both sides."""
    value = statistics.median(one / other for one, other in zip(above, below, strict=True))
    return f"{value:.2f}×" if value < 10 else f"{value:.0f}×"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown."""
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(*(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines), "", sep="\n", flush=True)
