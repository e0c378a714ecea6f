"""The only files that submitted code may read: Python's library, NumPy and SciPy."""

import sys
import sysconfig
from pathlib import Path

import numpy
import scipy

LIBRARY = Path(sysconfig.get_path("stdlib"))

# Other packages, this one among them, may be installed inside the library's folder.
_NOT_LIBRARY = ("site-packages", "dist-packages", "sitecustomize", "config-", "test", "idlelib", "ensurepip")


def import_path() -> list[str]:
    """The part of `sys.path` that is Python's own library."""
    return [entry for entry in sys.path if Path(entry) == LIBRARY or Path(entry).name == "lib-dynload"]


def paths() -> list[Path]:
    """Files, and folders with all that is in them."""
    found = [entry for entry in LIBRARY.iterdir() if not entry.name.startswith(_NOT_LIBRARY)]
    found += [Path(entry) for entry in import_path() if not Path(entry).is_relative_to(LIBRARY)]
    for package in (numpy, scipy):
        folder = Path(package.__path__[0])
        found += [folder, folder.with_suffix(".libs")]
    if Path(sys.base_prefix, "conda-meta").is_dir():  # conda keeps their shared libraries apart from them
        found += Path(sys.base_prefix).glob("lib/*.so*")
    return [path for path in found if path.exists()]
