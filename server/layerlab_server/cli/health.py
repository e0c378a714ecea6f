import sys
from contextlib import closing

import click
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from layerlab.errors import Error
from layerlab.transport.address import Address, Endpoint
from layerlab.transport.connection import Connection
from layerlab_server.cli.options import with_settings
from layerlab_server.rpc import tls
from layerlab_server.settings import Settings


@click.command()
@with_settings(database=False)
def command(settings: Settings) -> None:
    """Exit with 0 if the server on this machine is serving, and with 1 if it is not."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    fingerprint = tls.identity(settings).fingerprint if settings.uses_tls else None
    address = Address((Endpoint(host, settings.port),), settings.uses_tls, fingerprint=fingerprint)
    try:
        with closing(Connection(address, token=None, timeout=5)) as connection:
            status = connection.call("grpc.health.v1.Health/Check", HealthCheckRequest(), HealthCheckResponse).status
    except Error as failure:
        sys.exit(str(failure))
    click.echo(HealthCheckResponse.ServingStatus.Name(status))
    sys.exit(status != HealthCheckResponse.SERVING)
