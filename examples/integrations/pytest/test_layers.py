import pytest
from layers import Sigmoid

import layerlab


@pytest.fixture(scope="session")
def lab():
    with layerlab.connect() as connection:
        yield connection


def test_sigmoid(lab):
    lab.check(Sigmoid, layer="sigmoid").raise_for_failure()
