from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import click
import sqlalchemy as sa

from layerlab_server.cli.options import with_settings
from layerlab_server.course import inputs, roster, tokens
from layerlab_server.course.database import Database
from layerlab_server.rpc import tls
from layerlab_server.settings import Settings


@contextmanager
def _transaction(settings: Settings) -> Iterator[sa.Connection]:
    with closing(Database(settings.data_dir, settings.database_url)) as database, database.writing() as connection:
        yield connection


@click.group()
def command() -> None:
    """Create, list and revoke tokens. Give the --data-dir or --database-url that `serve` has."""


@command.command()
@click.argument("name")
@click.option("--course", help="Make NAME staff of this course, which is created if need be.")
@with_settings()
def create(settings: Settings, name: str, course: str | None) -> None:
    """Print a new invitation link for NAME. Without --course it can only compute and check."""
    inputs.text("A token's name", name, 200, needed=True)
    with _transaction(settings) as connection:
        member_id = None if course is None else roster.appoint(connection, course, name).member_id
        [token] = tokens.issue(connection, [(name, member_id)])
        link = tls.link(settings, token)
    click.echo(link)


@command.command("list")
@with_settings(address=False)
def list_tokens(settings: Settings) -> None:
    """List the live tokens. The tokens themselves are not stored, so they cannot be shown."""
    with _transaction(settings) as connection:
        found = tokens.listing(connection)
    table = [("ID", "CREATED", "ROLE", "COURSE", "NAME")]
    for row in found:
        role = "compute" if row.course is None else "staff" if row.staff else "student"
        day = datetime.fromtimestamp(row.created, UTC).date().isoformat()
        table.append((f"t{row.id}", day, role, row.course or "-", row.name))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


@command.command()
@click.argument("id_or_name")
@with_settings(address=False)
def revoke(settings: Settings, id_or_name: str) -> None:
    """Revoke the token with this id, such as t3, or this name. Running servers need no restart."""
    with _transaction(settings) as connection:
        row = tokens.revoke(connection, id_or_name)
    click.echo(f"Revoked t{row.id} ({row.name}).")
