"""`connect()`. This module is quick to import, so that a private server can start while NumPy and gRPC load."""

import importlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from layerlab.errors import Error, InvalidInput
from layerlab.transport.address import Address, parse
from layerlab.transport.private import PrivateServer

if TYPE_CHECKING:
    from layerlab.lab import Lab

DEFAULT_TIMEOUT = 60.0


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    certificate: str | os.PathLike[str] | None = None,
    data_dir: str | os.PathLike[str] | None = None,
) -> "Lab":
    """Connects to `address`, else to $LAYERLAB_ADDRESS, else to a private server that it starts.

    address: host:port, several of those with commas between, or an invitation link.
    token: for an address that holds none. Default $LAYERLAB_TOKEN.
    timeout: the seconds that each call may take, retries included.
    certificate: a PEM file to trust in place of the public authorities.
    data_dir: asks for a private server that keeps its database there, and not in a temporary folder.
    """
    if not isinstance(timeout, int | float) or not timeout > 0:
        raise InvalidInput(f"timeout must be a positive number of seconds, not {timeout}.", "BAD_ARGUMENT")
    for name, given, kind in (
        ("address", address, str),
        ("token", token, str),
        ("certificate", certificate, str | os.PathLike),
        ("data_dir", data_dir, str | os.PathLike),
    ):
        if given is not None and not isinstance(given, kind):
            example = ', such as "localhost:50051"' * (name == "address")
            raise InvalidInput(f"{name} must be text{example}, not {type(given).__name__}.", "BAD_ARGUMENT")
    timeout = min(timeout, 1e7)  # gRPC takes no infinite deadline
    if address and data_dir:
        raise InvalidInput("data_dir is for a private server. Pass it or an address, not both.", "BAD_ARGUMENT")
    address = None if data_dir else address or os.environ.get("LAYERLAB_ADDRESS")
    if not address:
        private = _private_server(Path(data_dir) if data_dir else None)
        return _lab(private, private.token, timeout)
    server = replace(parse(address), tls=True) if certificate else parse(address)
    token = (token or server.token or os.environ.get("LAYERLAB_TOKEN", "")).strip()
    if not re.fullmatch("[!-~]*", token):
        raise InvalidInput("The token holds a space or an unusual character. Copy it again.", "BAD_TOKEN")
    if token and not server.tls and not server.is_local:
        raise Error(
            f"A token is never sent in plain text to another machine ({server}). Use an address with TLS.",
            "INSECURE_TOKEN",
        )
    return _lab(server, token, timeout, Path(certificate) if certificate else None)


def _private_server(data_dir: Path | None) -> PrivateServer:
    with ThreadPoolExecutor(1, "layerlab") as background:
        starting = background.submit(PrivateServer, data_dir)
        importlib.import_module("layerlab.lab")
        return starting.result()


def _lab(server: Address | PrivateServer, token: str, timeout: float, certificate: Path | None = None) -> "Lab":
    from layerlab.lab import Lab
    from layerlab.transport.connection import Connection

    return Lab(Connection(server, token, timeout, certificate))
