"""What the last `serve` with a data folder was told, so that other verbs need not be told it again."""

import dataclasses
import json
import secrets
from pathlib import Path
from typing import Any

import click

from layerlab_server.settings import Settings

_FILE_NAME = "address.json"


def record(settings: Settings) -> None:
    """A database's URL may hold a password, so only that there was one is kept."""
    kept = dataclasses.asdict(settings) | {"postgresql": bool(settings.database_url)}
    del kept["data_dir"], kept["database_url"]
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = settings.data_dir / f"{_FILE_NAME}.{secrets.token_hex(4)}"
    draft.write_text(json.dumps(kept, default=str), encoding="utf-8")
    draft.replace(settings.data_dir / _FILE_NAME)


def recall(data_dir: Path) -> tuple[dict[str, Any], bool]:
    """The settings of its address, and whether it used PostgreSQL."""
    path = data_dir / _FILE_NAME
    try:
        kept = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        raise click.ClickException(f"{path} is damaged. Start `serve` again, which writes it afresh.") from None
    postgresql = kept.pop("postgresql", False)
    return {
        name: Path(value) if value and name.startswith("tls_") else value for name, value in kept.items()
    }, postgresql
