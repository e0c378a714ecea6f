"""report.html: the class at a glance, in one file that needs no network."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from layerlab.course.words import number
from layerlab.grading.gradebook import Gradebook, Standing

BARS = 11  # one for each tenth of the marks, and one for full marks

# These totals may still rise, but they stand for all the code that was handed in.
_PROVISIONAL = ("incomplete", "awaiting marks")


class Bar(NamedTuple):
    label: str
    final: int
    provisional: int


def write_report(path: Path, book: Gradebook, lists: Mapping[str, Sequence[str]]) -> None:
    scored = [row for row in book.standings if row.final or row.status in _PROVISIONAL]
    totals = [row.subtotal for row in scored]
    bars = _histogram(scored, book.max_score)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("layerlab.grading", "page"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": number, "count": "{:,}".format}
    pieces = environment.get_template("report.html").generate(
        book=book,
        title=book.assignment.title or book.assignment.id,
        median=round(statistics.median(totals), 2) if totals else None,
        mean=round(statistics.fmean(totals), 2) if totals else None,
        bars=bars,
        tallest=max(1, *(bar.final + bar.provisional for bar in bars)),
        mistakes=sorted(book.mistakes.items(), key=lambda item: (-len(item[1].students), item[0])),
        review=[row for row in book.standings if row.status == "needs review"],
        lists={heading: items for heading, items in lists.items() if items},
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(pieces)


def _histogram(rows: Sequence[Standing], max_score: float) -> list[Bar]:
    counts = [[0, 0] for _ in range(BARS)]
    for row in rows:
        tenths = int(round(10 * row.subtotal / max_score, 6)) if max_score else 0
        counts[min(tenths, BARS - 1)][not row.final] += 1
    return [Bar(number(round(max_score * tenths / 10, 2)), *pair) for tenths, pair in enumerate(counts)]
