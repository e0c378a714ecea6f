"""The `layerlab` command. Each verb is a module here, imported only when it is run."""

import importlib
import sys

import click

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


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in VERBS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(VERBS.items()))

    def invoke(self, ctx: click.Context) -> object:
        from layerlab.errors import Error

        try:
            return super().invoke(ctx)
        except Error as failure:
            click.echo(f"Error: {failure}", err=True)
            sys.exit(2)


@click.group(cls=_Verbs)
@click.version_option(package_name="layerlab")
def main() -> None:
    """Compute, check and grade a neural network's first layers."""
