import logging
import socket
from contextlib import closing

import click

from layerlab_server.cli.logs import start_logging
from layerlab_server.cli.options import slots_option, with_settings
from layerlab_server.cli.signals import StopRequest
from layerlab_server.course import heartbeats
from layerlab_server.course.database import Database
from layerlab_server.settings import Settings

log = logging.getLogger(__name__)


@click.command()
@slots_option
@click.option("--probe", is_flag=True, help="Only exit with 0 if a worker on this host is alive, and else with 1.")
@with_settings(address=False)
def command(settings: Settings, slots: int | None, probe: bool) -> None:
    """Grade the submissions that servers put in the database. It listens on no port."""
    start_logging()
    with closing(Database(settings.data_dir, settings.database_url)) as database:
        if not probe:
            _work(database, slots)
            return
        with database.reading() as connection:
            if socket.gethostname() not in heartbeats.alive(connection).values():
                raise click.ClickException("No worker on this host has been heard from lately.")


def _work(database: Database, slots: int | None) -> None:
    from layerlab_server.course.dispatch import Dispatcher
    from layerlab_server.worker.grader import Grader
    from layerlab_server.worker.queue import Worker

    stop_request = StopRequest()
    with Grader(slots) as grader, Worker(database, Dispatcher(database), grader).working():
        stop_request.wait()
    log.info("stopped")
