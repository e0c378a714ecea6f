"""The `layerlab-server` command. Each of VERBS is a module here, imported only when it is run. Start at `serve`."""

import click

from layerlab.errors import Error
from layerlab.verbs import Verbs
from layerlab_server.errors import Refusal

VERBS = {
    "serve": "Run the server, with a grading worker.",
    "worker": "Run a grading worker alone.",
    "token": "Create, list and revoke tokens.",
    "certificate": "Print the server's certificate, for stock gRPC clients.",
    "health": "Exit with 0 if the server on this machine is serving.",
    "backup": "Copy the database to a file.",
    "restore": "Bring the database back from a file.",
}


@click.group(cls=Verbs, package=__name__, verbs=VERBS, errors=(Error, Refusal, PermissionError))
@click.version_option(package_name="layerlab")
def main() -> None:
    """Run and manage a layerlab server."""
