"""Writes each lesson's English and Chinese notebooks from its one source in examples/notebooks/source.

In a source, a line `::: en`, `::: zh` or `::: code` starts a cell. With --check, nothing is written.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "examples/notebooks"
SUFFIXES = {"en": ".ipynb", "zh": ".zh.ipynb"}


def cells(source: str, language: str) -> Iterator[dict[str, object]]:
    pieces = re.split(r"^::: (en|zh|code)\n", source, flags=re.MULTILINE)[1:]
    chosen = [(kind, text) for kind, text in zip(pieces[::2], pieces[1::2], strict=True) if kind in (language, "code")]
    for number, (kind, text) in enumerate(chosen, 1):
        cell = {"cell_type": "markdown", "id": f"cell-{number}", "metadata": {}}
        if kind == "code":
            yield cell | {"cell_type": "code", "execution_count": None, "outputs": [], "source": lines(text)}
        else:
            yield cell | {"source": lines(text)}


def lines(text: str) -> list[str]:
    return text.strip().splitlines(keepends=True)


def notebook(source: str, language: str) -> str:
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    content = {"cells": list(cells(source, language)), "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, ensure_ascii=False, sort_keys=True) + "\n"


def main() -> None:
    for source in sorted(FOLDER.glob("source/*.md")):
        for language, suffix in SUFFIXES.items():
            path, content = FOLDER / (source.stem + suffix), notebook(source.read_text(encoding="utf-8"), language)
            if "--check" not in sys.argv:
                path.write_text(content, encoding="utf-8", newline="\n")
            elif path.read_text(encoding="utf-8") != content:
                sys.exit(f"{path.name} is not what {source.name} gives. Edit the source, and run scripts/notebooks.py.")


if __name__ == "__main__":
    main()
