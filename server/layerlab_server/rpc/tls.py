"""The server's certificate, and the invitation links that vouch for it."""

import datetime
import functools
import ipaddress
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from layerlab.transport.address import Address
from layerlab_server.errors import Refusal
from layerlab_server.settings import Settings

_PEM = serialization.Encoding.PEM


class Identity(NamedTuple):
    key: bytes
    chain: list[x509.Certificate]

    @property
    def pem(self) -> bytes:
        return b"".join(certificate.public_bytes(_PEM) for certificate in self.chain)

    @property
    def fingerprint(self) -> str:
        return self.chain[0].fingerprint(hashes.SHA256()).hex()

    @property
    def is_self_signed(self) -> bool:
        return self.chain[0].issuer == self.chain[0].subject


@functools.cache
def identity(settings: Settings) -> Identity:
    """The operator's certificate, or else one that is made once and kept in the data folder."""
    own = settings.data_dir / "tls.pem"
    if not settings.tls_cert and not own.exists():
        _keep(own, _self_signed(settings.public_endpoint.host))
    cert_file = settings.tls_cert or own
    key_file = settings.tls_key or cert_file
    try:
        key = serialization.load_pem_private_key(key_file.read_bytes(), password=None)
        chain = x509.load_pem_x509_certificates(cert_file.read_bytes())
        if key.public_key() != chain[0].public_key():
            raise ValueError("the key is not this certificate's")
    except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as failure:
        raise Refusal(
            "FAILED_PRECONDITION",
            "BAD_CERTIFICATE",
            f"TLS needs a PEM certificate ({cert_file}) and its PEM key without a password ({key_file}): {failure}",
        ) from None
    return Identity(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()), chain)


def link(settings: Settings, token: str) -> str:
    """Only a self-signed certificate is pinned: an authority's is renewed, and a proxy's is not ours to name."""
    own = identity(settings) if settings.uses_tls else None
    fingerprint = own.fingerprint if own and own.is_self_signed else None
    return Address((settings.public_endpoint,), settings.uses_tls or settings.exposed, token, fingerprint).link()


def _self_signed(host: str) -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "layerlab")])
    names = [_name(each) for each in dict.fromkeys(["localhost", host, "127.0.0.1", "::1"])]
    now = datetime.datetime.now(datetime.UTC)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=2))
        .not_valid_after(now + datetime.timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    secret = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return secret + certificate.public_bytes(_PEM)


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())


def _keep(path: Path, content: bytes) -> None:
    """Writes a file that only its owner can read. Of replicas that start together, the first wins."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft, suppress(FileExistsError):
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        path.hardlink_to(draft.name)
