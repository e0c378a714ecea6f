import os
import re
from dataclasses import replace

import grpc
import pytest

import layerlab
from layerlab import ReLU
from layerlab.transport.address import parse
from layerlab.v1 import compute_pb2 as pb
from layerlab.v1.compute_pb2_grpc import ComputeServiceStub
from layerlab_server.rpc import tls
from layerlab_server.settings import Settings
from servers import serve, until


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("public"), "--public-host", "localhost", "--log-level", "debug") as server:
        server.invitation = server.link()
        yield server


def failure(address, **options):
    with layerlab.connect(address, **options) as lab, pytest.raises(layerlab.Error) as caught:
        lab.forward(ReLU(), 1)
    return caught.value


@pytest.mark.parametrize(
    ("given", "uses_tls", "wants_token"),
    [
        ({}, False, False),
        ({"host": "::1"}, False, False),
        ({"require_token": True}, False, True),
        ({"host": "0.0.0.0"}, True, True),
        ({"host": "0.0.0.0", "plaintext": True}, False, True),
        ({"host": "0.0.0.0", "private_network": True}, False, False),
        ({"host": "0.0.0.0", "private_network": True, "public_host": "lab.example.edu"}, True, True),
    ],
)
def test_what_is_exposed_is_guarded(tmp_path, given, uses_tls, wants_token):
    settings = Settings(tmp_path, **given)
    assert (settings.uses_tls, settings.wants_token) == (uses_tls, wants_token)


def test_an_invitation_is_all_that_a_learner_needs(public, monkeypatch):
    monkeypatch.setenv("LAYERLAB_ADDRESS", public.invitation)
    token = parse(public.invitation).token
    with layerlab.connect() as lab:
        assert lab.forward(ReLU(), [1]) == [1]
        assert token not in repr(lab)
    until(lambda: "Forward OK" in public.log)
    assert token not in public.log
    assert all(re.match(r"\d{4}-\d\d-\d\dT\S+ [A-Z]+ ", line) for line in public.log.splitlines())
    assert public.run("health").returncode == 0


def test_a_wrong_token_or_certificate_is_refused(public):
    address = parse(public.invitation)
    assert failure(replace(address, token=None).link()).code == "UNAUTHENTICATED"
    assert failure(public.invitation, token="guess").code == "UNAUTHENTICATED"
    assert failure(replace(address, fingerprint="0" * 64).link()).reason == "CERTIFICATE_MISMATCH"


@pytest.mark.slow
def test_neither_plain_text_nor_an_unknown_certificate_connects(public):
    for scheme in ("http", "https"):
        error = failure(f"{scheme}://{public.address}", token=parse(public.invitation).token)
        assert error.code == "UNAVAILABLE"
        assert ("If it uses TLS" in str(error)) == (scheme == "http")


def test_a_stock_client_uses_the_exported_certificate(public, tmp_path):
    pem, token = public.run("certificate").stdout, parse(public.invitation).token
    assert "PRIVATE" not in pem
    request = pb.ParamCountRequest(layers=[{"linear": {"in_features": 2, "out_features": 3}}])
    with grpc.secure_channel(public.address, grpc.ssl_channel_credentials(pem.encode())) as channel:
        count = ComputeServiceStub(channel).ParamCount
        assert count(request, metadata=[("authorization", f"Bearer {token}")]).total == 9
        assert count.future(request).code() == grpc.StatusCode.UNAUTHENTICATED
    (tmp_path / "server.pem").write_text(pem)
    with layerlab.connect(public.address, token=token, certificate=tmp_path / "server.pem") as lab:
        assert lab.forward(ReLU(), [1]) == [1]


@pytest.mark.slow
def test_a_revoked_token_loses_its_open_stream(public):
    def refused():
        try:
            lab.forward(ReLU(), 1)
        except layerlab.Error as error:
            return error.code

    with layerlab.connect(public.link("leaver")) as lab:
        assert not refused()
        assert public.run("token", "revoke", "leaver").returncode == 0
        assert until(refused) == "UNAUTHENTICATED"


def test_the_certificate_is_kept_private_and_can_be_the_operators_own(tmp_path):
    settings = Settings(tmp_path / "made", public_host="lab.example.edu:443")
    link, file = tls.link(settings, "token"), tmp_path / "made" / "tls.pem"
    assert link == tls.link(settings, "token") == tls.link(replace(settings, data_dir=tmp_path, tls_cert=file), "token")
    assert link.startswith("layerlab://token@lab.example.edu:443?sha256=")
    assert os.name != "posix" or not file.stat().st_mode & 0o077
    assert tls.link(replace(settings, plaintext=True), "token").endswith("?tls=1")
    tls.identity(replace(settings, data_dir=tmp_path))
    with pytest.raises(Exception, match="not this certificate's"):
        tls.identity(replace(settings, tls_cert=file, tls_key=tmp_path / "tls.pem"))
