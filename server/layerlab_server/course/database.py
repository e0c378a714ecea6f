"""The one database: SQLite in the data folder, or PostgreSQL."""

import logging
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from layerlab_server.course.data_folder import private_file
from layerlab_server.errors import Refusal, invalid

FILE_NAME = "layerlab.sqlite"
MIGRATION_LOCK = 0x6C61796572  # any number that our processes agree on
LOCK_SECONDS = 30

log = logging.getLogger(__name__)
logging.getLogger("alembic").setLevel(logging.WARNING)


class Database:
    def __init__(self, data_dir: Path, url: str | None = None) -> None:
        """Connects, and brings the schema up to date."""
        self.file = None if url else private_file(data_dir / FILE_NAME)
        self.url = _postgresql_url(url) if url else sa.URL.create("sqlite", database=str(self.file))
        self.engine = self.new_engine()
        # SQLite makes a second writer sleep and try again; a lock hands over at once.
        self._writer: AbstractContextManager[object] = threading.Lock() if self.file else nullcontext()
        self._migrate()

    def new_engine(self) -> sa.Engine:
        options: dict[str, object] = {"timeout": LOCK_SECONDS, "isolation_level": "IMMEDIATE"}
        if not self.file:
            # A frozen process must not hold its locks for long, nor a lost host keep us waiting.
            options = {
                "connect_timeout": 5,
                "tcp_user_timeout": 20_000,
                "keepalives_idle": 10,
                "options": f"-c idle_in_transaction_session_timeout={LOCK_SECONDS}s",
            }
        engine = sa.create_engine(
            self.url, connect_args=options, pool_size=8, max_overflow=0, pool_timeout=10, hide_parameters=True
        )
        if self.file:
            sa.event.listen(engine, "connect", _configure_sqlite)
        return engine

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One snapshot."""
        with refusing(), self.engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            connection.commit()  # after a rollback, psycopg would forget its prepared statements

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction, on the disk when this ends. PostgreSQL runs several at once: lock what you decide on."""
        with refusing(), self._writer, self.engine.begin() as connection:
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def forget_deleted(self) -> None:
        """SQLite's log would otherwise keep a copy of deleted rows for a while."""
        if self.file:
            with refusing(), self._writer, self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "layerlab_server.course:migrations")
        with self.writing() as connection:
            if not self.file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                message = f"The database was written by a newer layerlab ({error}). Upgrade this one."
                raise Refusal("FAILED_PRECONDITION", "DATABASE_TOO_NEW", message) from error


def _postgresql_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        message = "The database URL must be like postgresql://user@host/name. Leave it out to use SQLite."
        raise invalid("BAD_DATABASE_URL", message)
    if secret := os.environ.get("LAYERLAB_DATABASE_PASSWORD_FILE"):
        try:
            url = url.set(password=Path(secret).read_text(encoding="utf-8").strip())
        except OSError as error:
            message = f"Cannot read LAYERLAB_DATABASE_PASSWORD_FILE, {secret}: {error.strerror}."
            raise invalid("BAD_DATABASE_URL", message) from error
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {setting}")


@contextmanager
def refusing() -> Iterator[None]:
    """Turns the database's troubles into refusals. Their causes go to the log, never to a remote caller."""
    try:
        yield
    except sa.exc.DataError as error:
        message = "Text cannot hold a NUL character, and a number must be in range."
        raise invalid("BAD_VALUE", message) from error
    except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
        raise
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        log.warning("database: %s", " ".join(str(cause).split()))
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "53100"):
            message = (
                "The server's disk is full, so this was not stored and no attempt was used. "
                "Earlier work is safe. Try again once whoever runs the server has made room."
            )
            raise Refusal("RESOURCE_EXHAUSTED", "STORAGE_FULL", message) from error
        message = "The server cannot use its database at the moment; its log says why. Try again shortly."
        raise Refusal("UNAVAILABLE", "DATABASE_UNAVAILABLE", message, retry_after=0.5) from error
