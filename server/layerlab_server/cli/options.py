"""Options that several verbs share. Each is also a variable: --data-dir is LAYERLAB_DATA_DIR."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import platformdirs
from click.core import ParameterSource

from layerlab.transport.address import endpoint
from layerlab_server.cli import last_serve
from layerlab_server.settings import Settings

Verb = Callable[..., Any]

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def option(flag: str, text: str, **details: Any) -> Callable[[Verb], Verb]:
    variable = "LAYERLAB_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, help=text, envvar=variable, show_envvar=True, show_default=True, **details)


def _host_name(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    try:
        return text and endpoint(text) and text
    except ValueError:
        raise click.BadParameter(f"expected a name such as lab.example.edu, with no scheme, not {text!r}") from None


slots_option = option("--slots", "Submissions to grade at once. Default: one for each core.", type=click.IntRange(1))


def with_settings(*, address: bool = True, database: bool = True) -> Callable[[Verb], Verb]:
    """Gives a verb its `settings` argument. Every verb takes every option, but its help shows only those it uses."""

    def decorate(verb: Verb) -> Verb:
        @functools.wraps(verb)
        def gathered(**given: Any) -> Any:
            if click.get_current_context().info_name != "serve":
                _follow_last_serve(given, database)
            settings = Settings(**{each.name: given.pop(each.name) for each in dataclasses.fields(Settings)})
            if settings.tls_key and not settings.tls_cert:
                raise click.UsageError("--tls-key needs --tls-cert.")
            return verb(settings=settings, **given)

        decorated: Verb = gathered
        for add in reversed([*_storage_options(database), *_address_options(address)]):
            decorated = add(decorated)
        return decorated

    return decorate


def _follow_last_serve(given: dict[str, Any], uses_database: bool) -> None:
    address, postgresql = last_serve.recall(given["data_dir"])
    if uses_database and postgresql and not given["database_url"]:
        raise click.UsageError(
            f"The last `serve` with {given['data_dir']} used PostgreSQL, and this would use a SQLite file that it "
            "never reads. Give the same --database-url, or another --data-dir."
        )
    source = click.get_current_context().get_parameter_source
    given.update({name: value for name, value in address.items() if source(name) == ParameterSource.DEFAULT})


def _storage_options(database: bool) -> list[Callable[[Verb], Verb]]:
    return [
        option(
            "--data-dir",
            "Where the SQLite database and the certificate are kept.",
            type=click.Path(file_okay=False, path_type=Path),
            default=platformdirs.user_data_path("layerlab", appauthor=False),
        ),
        option("--database-url", "A PostgreSQL URL, in place of SQLite.", hidden=not database),
    ]


def _address_options(shown: bool) -> list[Callable[[Verb], Verb]]:
    one = functools.partial(option, hidden=not shown)
    return [
        one("--host", "The address to listen on. Any but loopback turns on TLS and tokens.", default=Settings.host),
        one(
            "--port", "The port to listen on; 0 picks a free one.", type=click.IntRange(0, 65535), default=Settings.port
        ),
        one("--public-host", "The name that clients call. Turns on TLS and tokens.", callback=_host_name),
        one("--public-port", "The port that clients call, if it is not --port.", type=click.IntRange(1, 65535)),
        one("--private-network", "Treat --host as loopback: for a container's own network.", is_flag=True),
        one("--plaintext", "Serve without TLS: for use behind a proxy that adds it.", is_flag=True),
        one("--require-token", "Want a token even on loopback.", is_flag=True),
        one("--tls-cert", "Your certificate chain, in PEM. Default: one made at first start.", type=_FILE),
        one("--tls-key", "Its private key, in PEM.", type=_FILE),
    ]
