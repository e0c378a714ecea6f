import grpc
import numpy as np
import pytest

import layerlab
from layerlab.v1.compute_pb2_grpc import ComputeServiceStub
from servers import serve


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server"), "--metrics-port", "0") as served:
        yield served


@pytest.fixture
def remote(server):
    with layerlab.connect(server.address) as lab:
        yield lab


@pytest.fixture
def channel(server):
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(server.address, options) as opened:
        yield opened


@pytest.fixture
def stub(channel):
    """What a stock client has."""
    return ComputeServiceStub(channel)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
