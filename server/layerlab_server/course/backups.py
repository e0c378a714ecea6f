"""A data folder as one zip file: a snapshot of the SQLite database, and the certificate that links vouch for."""

import os
import shutil
import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from layerlab_server.course.data_folder import private_folder
from layerlab_server.course.database import FILE_NAME, LOCK_SECONDS
from layerlab_server.errors import Refusal, invalid

CERTIFICATE = "tls.pem"


def back_up(data_dir: Path, target: Path) -> None:
    """Safe while the server runs."""
    database = data_dir / FILE_NAME
    if not database.is_file():
        raise Refusal("NOT_FOUND", "NO_DATABASE", f"{data_dir} holds no database. Give the server's --data-dir.")
    if target.exists() and not zipfile.is_zipfile(target):
        raise Refusal("ALREADY_EXISTS", "NOT_A_BACKUP", f"{target} exists and is not a backup. Choose another name.")
    with _explaining(f"Could not write {target}"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        snapshot, draft = Path(scratch, FILE_NAME), Path(scratch, "draft")
        with closing(sqlite3.connect(database, timeout=LOCK_SECONDS)) as source:
            source.execute("VACUUM INTO ?", [str(snapshot)])
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(snapshot, FILE_NAME)
            if (data_dir / CERTIFICATE).exists():
                archive.write(data_dir / CERTIFICATE, CERTIFICATE)
        _put(draft, target)


def restore(source: Path, data_dir: Path) -> None:
    for name in (FILE_NAME, f"{FILE_NAME}-wal"):
        if (data_dir / name).exists():
            message = (
                f"{data_dir} already holds a database. Stop the server and move that folder aside, or use another."
            )
            raise Refusal("ALREADY_EXISTS", "DATABASE_EXISTS", message)
    private_folder(data_dir)
    with (
        _explaining(f"Could not restore {source}"),
        zipfile.ZipFile(source) as archive,
        tempfile.TemporaryDirectory(dir=data_dir) as scratch,
    ):
        # The database comes last, so that a restore that is cut short can be run again.
        names = [CERTIFICATE, FILE_NAME] if CERTIFICATE in archive.namelist() else [FILE_NAME]
        for name in names:
            with archive.open(name) as packed, Path(scratch, name).open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
        with closing(sqlite3.connect(Path(scratch, FILE_NAME))) as restored:
            restored.execute("SELECT version_num FROM alembic_version").fetchall()
            if (verdict := restored.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
        for name in names:
            _put(Path(scratch, name), data_dir / name)


def _put(draft: Path, target: Path) -> None:
    """The target appears whole or not at all, and only its owner can read it."""
    draft.chmod(0o600)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


@contextmanager
def _explaining(what: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
        message = f"{what}: it is not a whole file from `layerlab-server backup` ({error})."
        raise invalid("NOT_A_BACKUP", message) from error
    except (OSError, sqlite3.Error) as error:
        raise Refusal("FAILED_PRECONDITION", "BACKUP_FAILED", f"{what}: {error}.") from error
