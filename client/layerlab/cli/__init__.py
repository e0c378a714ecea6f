"""The `layerlab` command. Each of VERBS is a module here, imported only when it is run."""

import atexit
import gc

import click

from layerlab.errors import Error
from layerlab.verbs import Verbs

VERBS = {
    "params": "Count the parameters of a stack of Linear layers.",
    "check": "Check the layers in a script or notebook.",
    "notebooks": "Open the two lessons in JupyterLab.",
    "submit": "Hand in work to a live course.",
    "new": "Write an assignment file and a starter notebook.",
    "grade": "Grade a folder or an LMS download.",
    "gradescope": "Build a Gradescope autograder.",
    "course": "Run a live course.",
}


@click.group(cls=Verbs, package=__name__, verbs=VERBS, errors=(Error,))
@click.version_option(package_name="layerlab")
def main() -> None:
    """Compute, check and grade a neural network's first layers."""
    atexit.register(gc.freeze)  # spares a last search of NumPy and gRPC for garbage, a tenth of a short command
