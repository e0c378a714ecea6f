import click

from layerlab_server.cli.options import with_settings
from layerlab_server.rpc import tls
from layerlab_server.settings import Settings


@click.command()
@with_settings(database=False)
def command(settings: Settings) -> None:
    """Print the server's certificate, for stock gRPC clients. The key is never printed."""
    if not settings.uses_tls:
        raise click.UsageError("With these settings the server uses no TLS. Set --public-host or --tls-cert.")
    click.echo(tls.identity(settings).pem, nl=False)
