"""Options that several verbs share. Each is also a variable: --data-dir is LAYERLAB_DATA_DIR."""

import dataclasses
import functools
import json
import logging
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs
from click.core import ParameterSource

from layerlab.transport.address import endpoint
from layerlab_server.settings import Settings

Verb = Callable[..., Any]


def option(flag: str, text: str, **details: Any) -> Callable[[Verb], Verb]:
    variable = "LAYERLAB_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, help=text, envvar=variable, show_envvar=True, show_default=True, **details)


def _host_name(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    try:
        return text and endpoint(text) and text
    except ValueError:
        raise click.BadParameter(f"expected a name such as lab.example.edu, with no scheme, not {text!r}") from None


_RECORD = "address.json"
_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
_SETTINGS = [
    option(
        "--data-dir",
        "Where the SQLite database and the certificate are kept.",
        type=click.Path(file_okay=False, path_type=Path),
        default=platformdirs.user_data_path("layerlab", appauthor=False),
    ),
    option("--database-url", "A PostgreSQL URL, in place of SQLite."),
    option("--host", "The address to listen on. Any but loopback turns on TLS and tokens.", default=Settings.host),
    option(
        "--port", "The port to listen on; 0 picks a free one.", type=click.IntRange(0, 65535), default=Settings.port
    ),
    option("--public-host", "The name that clients call. Turns on TLS and tokens.", callback=_host_name),
    option("--public-port", "The port that clients call, if it is not --port.", type=click.IntRange(1, 65535)),
    option("--private-network", "Treat --host as loopback: for a container's own network.", is_flag=True),
    option("--plaintext", "Serve without TLS: for use behind a proxy that adds it.", is_flag=True),
    option("--require-token", "Want a token even on loopback.", is_flag=True),
    option("--tls-cert", "Your certificate chain, in PEM. Default: one made at first start.", type=_FILE),
    option("--tls-key", "Its private key, in PEM.", type=_FILE),
]

slots = option("--slots", "Submissions to grade at once. Default: one for each core.", type=click.IntRange(1))


def with_settings(verb: Verb) -> Verb:
    """Adds the options of `Settings` to a verb, which gets them as its `settings` argument.

    What a verb is not told of the address, it takes from the last `serve` with the same data folder.
    """

    @functools.wraps(verb)
    def gathered(**given: Any) -> Any:
        context, record = click.get_current_context(), given["data_dir"] / _RECORD
        if context.info_name != "serve" and record.exists():
            for name, value in json.loads(record.read_bytes()).items():
                if context.get_parameter_source(name) == ParameterSource.DEFAULT:
                    given[name] = Path(value) if value and name.startswith("tls_") else value
        settings = Settings(**{each.name: given.pop(each.name) for each in dataclasses.fields(Settings)})
        if settings.tls_key and not settings.tls_cert:
            raise click.UsageError("--tls-key needs --tls-cert.")
        return verb(settings=settings, **given)

    decorated: Verb = gathered
    for add in reversed(_SETTINGS):
        decorated = add(decorated)
    return decorated


def record_address(settings: Settings) -> None:
    address = dataclasses.asdict(settings)
    del address["data_dir"], address["database_url"]
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = settings.data_dir / f"{_RECORD}.{secrets.token_hex(4)}"
    draft.write_text(json.dumps(address, default=str), encoding="utf-8")
    draft.replace(settings.data_dir / _RECORD)


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Neither a traceback nor a caller's text can start a line of its own, or steer the terminal."""
        return "".join(char if char.isprintable() else repr(char)[1:-1] for char in super().format(record))


def start_logging(level: str = "info") -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("layerlab_server").setLevel(level.upper())
