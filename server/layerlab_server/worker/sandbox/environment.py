"""What the fork server's interpreter starts with. Importable on any system."""

import os
import sys
from pathlib import Path

FIXED = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # so that the order of a set is the same in a regrade
    "PYTHONUTF8": "1",
    "LC_ALL": "C",
}
_TO_START = ("LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR")


def at_start() -> dict[str, str]:
    return FIXED | {name: os.environ[name] for name in _TO_START if name in os.environ}


def forget_start() -> None:
    for name in os.environ.keys() - FIXED.keys():
        del os.environ[name]


def import_path() -> list[str]:
    """Where this process finds its packages. The working folder may hold submissions, so it comes last."""
    return sorted(
        (entry for entry in sys.path if Path(entry).is_absolute()), key=lambda entry: Path(entry) == Path.cwd()
    )
