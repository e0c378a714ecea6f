"""A server's settings, and what follows from them."""

import socket
from dataclasses import dataclass, field
from pathlib import Path

from layerlab.transport.address import DEFAULT_PORT, Endpoint, endpoint, is_loopback


@dataclass(frozen=True)
class Limits:
    max_call_mib: int = 256  # the tensors of one request, and those of one reply
    memory_mib: int = 2048  # all the large calls under way, with what they need in between
    cache_mib: int = 512  # uploaded weights
    max_work: float = 5e11  # multiply-adds in one call
    max_streams: int = 1000


@dataclass(frozen=True)
class Settings:
    data_dir: Path
    database_url: str | None = field(default=None, repr=False)
    host: str = "127.0.0.1"
    port: int = DEFAULT_PORT
    public_host: str | None = None
    public_port: int | None = None
    private_network: bool = False
    plaintext: bool = False
    require_token: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None

    @property
    def exposed(self) -> bool:
        """Whether other machines are taken to reach the server."""
        return bool(self.public_host) or not (is_loopback(self.host) or self.private_network)

    @property
    def uses_tls(self) -> bool:
        return not self.plaintext and (self.exposed or self.tls_cert is not None)

    @property
    def wants_token(self) -> bool:
        return self.exposed or self.require_token

    @property
    def public_endpoint(self) -> Endpoint:
        """Where clients are told to call."""
        port = self.public_port or self.port
        if self.public_host:
            return endpoint(self.public_host, port)
        if self.host not in ("0.0.0.0", "::"):
            return Endpoint(self.host, port)
        return Endpoint(socket.gethostname() if self.exposed else "127.0.0.1", port)
