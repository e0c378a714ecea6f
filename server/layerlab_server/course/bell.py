"""Tells workers in other processes that there is work, on PostgreSQL. They poll too, so a lost ring only delays."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import cast

import sqlalchemy as sa

from layerlab_server.course.database import Database, refusing
from layerlab_server.errors import Refusal

_CHANNEL = "layerlab"
_RING = sa.select(sa.func.pg_notify(_CHANNEL, sa.bindparam("queue", type_=sa.String)))


def ring(database: Database, queue: str) -> None:
    """Not in the transaction that queues the work: those that notify commit one at a time."""
    if not database.file:
        with suppress(Refusal), refusing(), database.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT").execute(_RING, {"queue": queue})


def listen(database: Database, wake: Callable[[str], None], stopping: threading.Event) -> None:
    """Holds one of the database's connections until `stopping` is set."""
    import psycopg

    while not stopping.is_set():
        with suppress(sa.exc.SQLAlchemyError, psycopg.Error), database.engine.connect() as connection:
            try:
                connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(f"LISTEN {_CHANNEL}")
                driver = cast(psycopg.Connection, connection.connection.driver_connection)
                while not stopping.is_set():
                    for notice in driver.notifies(timeout=0.25):
                        wake(notice.payload)
            finally:
                connection.invalidate()  # the pool must not lend out one that listens
        stopping.wait(1)
