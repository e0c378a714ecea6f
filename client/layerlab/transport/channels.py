"""Opens gRPC channels, with the settings that gRPC's defaults get wrong for us."""

import hashlib
import socket
import ssl
from pathlib import Path

import grpc

from layerlab.errors import Error, Unavailable
from layerlab.transport.address import Address, Endpoint, is_loopback

_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_retries", 0),  # the connection retries, knowing the deadline and the server's advice
    ("grpc.lb_policy_name", "round_robin"),  # over all the addresses that a name resolves to
    ("grpc.use_local_subchannel_pool", 1),  # so that a new channel does not inherit another's wait to reconnect
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.min_reconnect_backoff_ms", 5000),  # despite its name, how long one attempt to connect may take
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 10_000),  # notices a server that vanished without a word
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_NO_PROXY = ("grpc.enable_http_proxy", 0)


def local_channel(target: str) -> grpc.Channel:
    return grpc.insecure_channel(target, [*_OPTIONS, _NO_PROXY])


def channel(address: Address, replica: Endpoint, certificate: Path | None, timeout: float) -> grpc.Channel:
    options = [*_OPTIONS, _NO_PROXY] if is_loopback(replica.host) else list(_OPTIONS)
    target = f"dns:///{replica}"
    if not address.tls:
        return grpc.insecure_channel(target, options)
    if address.fingerprint:
        trusted, name = _pinned(replica, address.fingerprint, timeout)
        options.append(("grpc.ssl_target_name_override", name))
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(trusted), options)
    roots = _roots(certificate) if certificate else None
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)


def _roots(certificate: Path) -> bytes:
    """gRPC would report a file that holds no certificate as a server that cannot be reached."""
    try:
        pem = certificate.read_bytes()
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(certificate)
    except OSError as failure:
        raise Error(
            f"{certificate} cannot be read as a PEM certificate: {failure.strerror}.", "BAD_CERTIFICATE"
        ) from None
    return pem


def _pinned(replica: Endpoint, fingerprint: str, timeout: float) -> tuple[bytes, str]:
    """The server's certificate and a name that it holds. The fingerprint vouches for it under any host name."""
    from cryptography import x509

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    try:
        with (
            socket.create_connection(replica, min(timeout, 5)) as plain,
            context.wrap_socket(plain, server_hostname=replica.host) as secure,
        ):
            der = secure.getpeercert(binary_form=True) or b""
    except OSError as failure:
        raise Unavailable(str(failure), "UNAVAILABLE", code="UNAVAILABLE") from None
    if hashlib.sha256(der).hexdigest() != fingerprint:
        raise Error(
            f"The server at {replica} does not have the certificate that the invitation names, so nothing was sent. "
            "Ask for a new invitation link.",
            "CERTIFICATE_MISMATCH",
        )
    names = [
        str(name.value)
        for extension in x509.load_der_x509_certificate(der).extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
    ]
    return ssl.DER_cert_to_PEM_cert(der).encode(), names[0].replace("*", "any") if names else replica.host
