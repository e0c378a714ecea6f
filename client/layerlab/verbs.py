"""A command whose verbs are modules, each imported only when it is run, so that `--help` is quick."""

import importlib
import sys
from collections.abc import Mapping
from typing import Any

import click


class Verbs(click.Group):
    def __init__(self, package: str, verbs: Mapping[str, str], errors: tuple[type[Exception], ...], **options: Any):
        """`verbs` maps a module of the package to its line of help. `errors` are shown without a traceback."""
        super().__init__(**options)
        self._package, self._verbs, self._errors = package, verbs, errors

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._verbs)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{self._package}.{cmd_name}").command if cmd_name in self._verbs else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._verbs.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except self._errors as failure:
            click.echo(f"Error: {failure}", err=True)
            sys.exit(2)
