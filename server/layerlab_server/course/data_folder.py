"""The data folder holds students' work and the server's key, so only its owner may read it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from layerlab_server.errors import Refusal


def private_folder(folder: Path) -> None:
    """Makes it if need be. If it holds nothing yet, only its owner may read it from now on."""
    with _in_data_dir(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # a volume that is lent to us; the files are still ours alone
        if not any(folder.iterdir()):
            folder.chmod(0o700)


def private_file(path: Path) -> Path:
    """Only its owner may read it. SQLite gives its side files the same mode."""
    private_folder(path.parent)
    with _in_data_dir(path.parent):
        if not path.exists():  # closing a descriptor of a file in use would drop SQLite's locks on it
            path.touch(mode=0o600)
    return path.resolve()


@contextmanager
def _in_data_dir(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Cannot keep data in {folder}: {error.strerror}. Choose another folder."
        raise Refusal("FAILED_PRECONDITION", "BAD_DATA_DIR", message) from error
