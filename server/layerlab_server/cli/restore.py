from pathlib import Path

import click

from layerlab_server.cli.options import with_settings
from layerlab_server.course import backups
from layerlab_server.settings import Settings


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@with_settings(address=False)
def command(settings: Settings, file: Path) -> None:
    """Unpack the backup FILE into a data folder that holds no database yet."""
    if settings.database_url:
        raise click.UsageError("On PostgreSQL, use: pg_restore --single-transaction --no-owner --dbname=URL FILE")
    backups.restore(file, settings.data_dir)
    click.echo(f"Restored {file} to {settings.data_dir}.")
