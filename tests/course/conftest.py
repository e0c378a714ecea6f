import re
import sys

import pytest

from course.campus import DATABASES, FRAGILE_COMMAND, Campus
from course.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


def _url(request):
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None


def _needs_sandbox():
    if sys.platform != "linux":
        pytest.skip("grading needs Linux")


@pytest.fixture(scope="package", params=DATABASES)
def running(request, tmp_path_factory):
    """One server with its worker. Tests share it, each in a course of its own."""
    _needs_sandbox()
    folder = tmp_path_factory.mktemp("campus")
    with Campus(folder, _url(request), folder / "作业 #1, 100%25?") as shared:  # a name that a URL would garble
        shared.serve(command=FRAGILE_COMMAND)
        yield shared
        assert not re.search("Traceback|a batch failed|could not sweep", shared.log())


@pytest.fixture(params=DATABASES)
def campus(request, tmp_path):
    """An empty database, on which nothing runs yet."""
    _needs_sandbox()
    with Campus(tmp_path, _url(request)) as own:
        yield own


@pytest.fixture
def teacher(running):
    instructor = running.new_course()
    instructor.publish()
    return instructor


@pytest.fixture
def ada(teacher):
    return teacher.enrol("ada")[0]


@pytest.fixture
def switch(tmp_path):
    """For fragile_server.py, which adds a character to it each time that it gives way."""
    path = tmp_path / "switch"
    path.touch()
    yield path
    path.unlink(missing_ok=True)
