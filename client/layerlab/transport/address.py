"""Addresses and invitation links: `layerlab://TOKEN@host:port?sha256=FINGERPRINT`."""

import ipaddress
import re
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

from layerlab.errors import InvalidInput

DEFAULT_PORT = 50051


class Endpoint(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Address:
    replicas: tuple[Endpoint, ...]
    tls: bool
    token: str | None = field(default=None, repr=False)
    fingerprint: str | None = None  # SHA-256 of the one certificate to trust, in hexadecimal

    def __str__(self) -> str:
        return ",".join(map(str, self.replicas))

    @property
    def is_local(self) -> bool:
        return all(is_loopback(replica.host) for replica in self.replicas)

    def link(self) -> str:
        query = {"sha256": self.fingerprint} if self.fingerprint else {"tls": int(self.tls)}
        return f"layerlab://{quote(self.token or '', safe='')}@{self}?{urlencode(query)}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def endpoint(text: str, default_port: int = DEFAULT_PORT) -> Endpoint:
    """Reads `host` or `host:port`. Raises a ValueError."""
    parts = urlsplit(f"//{text.strip()}")
    if not parts.hostname or parts.path or not re.fullmatch(r"[\w.:%-]+", parts.hostname):
        raise ValueError("not a host name")
    return Endpoint(parts.hostname, parts.port or default_port)


def parse(text: str) -> Address:
    """Without a scheme, this machine is called in plain text and any other with TLS."""
    text = text.strip().strip("<>\"'")  # as mail programs and .env files wrap it
    try:
        return _parse(text if "://" in text else f"//{text}")
    except ValueError:
        # A link holds a token, so the text is not repeated.
        raise InvalidInput(
            "The address must be host:port, several of those with commas between, or a whole invitation link "
            "(layerlab://...). Check that all of it was copied.",
            "BAD_ADDRESS",
        ) from None


def _parse(text: str) -> Address:
    scheme, _, rest = text.partition("//")
    location, _, query_text = rest.partition("?")
    token, _, hosts = location.rstrip("/").rpartition("@")
    scheme, query = scheme.lower(), {key: values[-1] for key, values in parse_qs(query_text).items()}
    fingerprint = query.get("sha256", "").lower()
    if scheme not in ("", "layerlab:", "http:", "https:") or not re.fullmatch("([0-9a-f]{64})?", fingerprint):
        raise ValueError("unknown scheme or broken fingerprint")
    replicas = tuple(endpoint(host, 443 if scheme == "https:" else DEFAULT_PORT) for host in hosts.split(","))
    if fingerprint or scheme == "https:" or query.get("tls") == "1":
        tls = True
    else:
        tls = scheme != "http:" and query.get("tls") != "0" and not Address(replicas, tls=False).is_local
    return Address(replicas, tls, unquote(token) or None, fingerprint or None)
