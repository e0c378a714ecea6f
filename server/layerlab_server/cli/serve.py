import logging
from contextlib import closing
from dataclasses import replace
from typing import Any

import click
import grpc

from layerlab.transport.address import Endpoint
from layerlab_server.backend import Backend
from layerlab_server.cli import last_serve
from layerlab_server.cli.logs import start_logging
from layerlab_server.cli.options import option, slots_option, with_settings
from layerlab_server.cli.signals import StopRequest
from layerlab_server.rpc import metrics, tls
from layerlab_server.rpc.server import Server
from layerlab_server.settings import Limits, Settings

log = logging.getLogger(__name__)

_POSITIVE = click.IntRange(1)


@click.command()
@with_settings()
@option("--no-worker", "Leave grading to separate workers.", is_flag=True)
@slots_option
@option("--metrics-port", "Serve Prometheus metrics on this port.", type=click.IntRange(0, 65535))
@option("--metrics-host", "The address for metrics, which want no token.", default="127.0.0.1")
@option("--log-level", "debug logs every call.", type=click.Choice(["debug", "info", "warning"], False), default="info")
@option("--grace", "Seconds for calls to finish after SIGTERM.", type=click.FloatRange(0), default=25.0)
@option("--max-call-mib", "The largest request or result.", type=click.IntRange(4, 2000), default=Limits.max_call_mib)
@option("--memory-mib", "Memory for all large calls under way.", type=_POSITIVE, default=Limits.memory_mib)
@option("--cache-mib", "Memory for uploaded weights.", type=_POSITIVE, default=Limits.cache_mib)
@option("--max-work", "Multiply-adds in one call.", type=click.FloatRange(1e8), default=Limits.max_work)
@option("--max-streams", "Streams held open at once.", type=_POSITIVE, default=Limits.max_streams)
def command(
    settings: Settings,
    no_worker: bool,
    slots: int | None,
    metrics_port: int | None,
    metrics_host: str,
    log_level: str,
    grace: float,
    **limits: Any,
) -> None:
    """Run the server, with a grading worker."""
    start_logging(log_level)
    stop_request = StopRequest()
    credentials = None
    if settings.uses_tls:
        identity = tls.identity(settings)
        credentials = grpc.ssl_server_credentials([(identity.key, identity.pem)])
    observer = None if metrics_port is None else metrics.serve(Endpoint(metrics_host, metrics_port))
    backend = Backend(
        settings.data_dir,
        settings.database_url,
        worker=not no_worker,
        slots=slots,
        link=lambda token: tls.link(settings, token),
    )
    with closing(backend):
        server = Server(backend, Limits(**limits), settings.wants_token, observer)
        settings = replace(settings, port=server.bind(str(Endpoint(settings.host, settings.port)), credentials))
        backend.start()
        last_serve.record(settings)
        server.start()
        log.info(
            "listening on %s (%s, %s)",
            Endpoint(settings.host, settings.port),
            "TLS" if settings.uses_tls else "plain text",
            "token wanted" if settings.wants_token else "no token needed to compute or check",
        )
        stop_request.wait()
        log.info("stopping: finishing the calls under way")
        server.stop(grace)
    log.info("stopped")
