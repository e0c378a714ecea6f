from pathlib import Path

import click

from layerlab_server.cli.options import with_settings
from layerlab_server.course import backups
from layerlab_server.settings import Settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@with_settings(address=False)
def command(settings: Settings, file: Path) -> None:
    """Copy the SQLite database and the certificate into the zip FILE. The server may go on running."""
    if settings.database_url:
        raise click.UsageError("On PostgreSQL, use: pg_dump --format=custom --file=FILE URL")
    backups.back_up(settings.data_dir, file)
    click.echo(f"Backed up {settings.data_dir} to {file}.")
