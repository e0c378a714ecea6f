"""Which workers are alive."""

import socket

import sqlalchemy as sa

from layerlab_server.course.tables import workers

BEAT_SECONDS, SILENCE_SECONDS = 2, 10

_NOW = sa.extract("epoch", sa.func.now())
_FRESH = workers.c.seen > _NOW - SILENCE_SECONDS
_BEAT = workers.update().where(workers.c.name == sa.bindparam("worker")).values(seen=_NOW)
_ALIVE = sa.select(workers.c.name, workers.c.host).where(_FRESH)


def beat(connection: sa.Connection, name: str) -> None:
    if not connection.execute(_BEAT, {"worker": name, "host": socket.gethostname()}).rowcount:
        connection.execute(workers.delete().where(~_FRESH))
        connection.execute(workers.insert().values(name=name, host=socket.gethostname(), seen=_NOW))


def leave(connection: sa.Connection, name: str) -> None:
    connection.execute(workers.delete().where(workers.c.name == name))


def alive(connection: sa.Connection) -> dict[str, str]:
    """Each one's host, by its name."""
    return {row.name: row.host for row in connection.execute(_ALIVE)}
