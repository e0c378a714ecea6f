"""A learner's files are read, not run: a statement runs only when the layer uses a name that it binds.

Start at `files.Files`. A file goes from `stores` (bytes) through `documents` (cells) and `syntax` (statements) to an
`outline` (statements by name), from which `definitions` picks what may be a layer. Loading one asks the file's
`namespace` for the name. That runs statements through `execution`, under `restraint`, and answers their `imports`.
"""

from layerlab.harness.source.documents import without_outputs
from layerlab.harness.source.files import Files
from layerlab.harness.source.imports import GRADING_IMPORTS
from layerlab.harness.source.tracebacks import frames, frames_at, is_own

__all__ = ["GRADING_IMPORTS", "Files", "frames", "frames_at", "is_own", "without_outputs"]
