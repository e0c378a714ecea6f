import os
import sys
import tempfile
from pathlib import Path

import pytest

import outside
from layerlab_server.errors import Refusal
from layerlab_server.worker.grader import Grader
from layerlab_server.worker.sandbox.limits import Limits
from sandbox import elsewhere

if sys.platform != "linux":
    collect_ignore = ["test_guards.py", "test_seccomp.py", "test_start.py"]


def started(**options):
    try:
        with Grader(**options) as grader:
            yield grader
    except Refusal as refusal:
        outside.lacking(refusal.message)


@pytest.fixture(scope="session")
def grader():
    yield from started(slots=2)


@pytest.fixture(scope="session")
def impatient():
    """A grader whose limits are soon reached."""
    yield from started(slots=1, limits=Limits(cpu_seconds=0.3, wall_seconds=0.2, memory_megabytes=128))


@pytest.fixture(scope="session")
def frugal():
    """Only its memory is soon used up. Filling it can take longer than `impatient` allows."""
    yield from started(slots=1, limits=Limits(cpu_seconds=10, memory_megabytes=128))


@pytest.fixture(scope="session")
def root():
    if os.geteuid() != 0:
        outside.lacking("only root can use chroot, or become another user")


@pytest.fixture(scope="session")
def ordinary_user(root):
    with tempfile.TemporaryDirectory() as prefix:  # pytest's own folders are closed to other users
        yield elsewhere.as_ordinary_user(Path(prefix))
