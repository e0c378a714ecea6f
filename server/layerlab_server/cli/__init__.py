"""The `layerlab-server` command. Each verb is a module here, imported only when it is run."""

import importlib
import sys

import click

from layerlab.errors import Error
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


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in VERBS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(VERBS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (Error, Refusal, PermissionError) as failure:
            click.echo(f"Error: {failure}", err=True)
            sys.exit(2)


@click.group(cls=_Verbs)
@click.version_option(package_name="layerlab")
def main() -> None:
    """Run and manage a layerlab server."""
