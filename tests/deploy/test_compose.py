"""docker-compose.yml as it is, on whatever engine `docker compose` reaches, called from outside."""

import csv
import json
import os
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pytest
from benchmarks.load.postgres import free_port

import layerlab
import outside
from layerlab.v1.gradebook_pb2 import Member
from teach.answers import ASSIGNMENT, RIGHT, WRONG, WRONG_SCORE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]

ROOT = Path(__file__).parents[2]


class Stack:
    """A project of its own, so that a stack which the developer runs is left alone."""

    def __init__(self):
        self.project, self.port = f"layerlab-test-{uuid.uuid4().hex[:8]}", free_port()

    def __call__(self, *arguments, **variables):
        return self.piped(b"", *arguments, **variables).decode().strip()

    def piped(self, given, *arguments, **variables):
        command = ["docker", "compose", "--project-name", self.project, "--env-file", os.devnull, *arguments]
        environment = os.environ | {"LAYERLAB_PUBLIC_PORT": str(self.port)} | variables
        done = subprocess.run(command, cwd=ROOT, env=environment, input=given, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
        return done.stdout

    def inspect(self, service):
        return json.loads(subprocess.check_output(["docker", "inspect", *self("ps", "--quiet", service).split()]))

    def published_on(self, service):
        ports = self.inspect(service)[0]["NetworkSettings"]["Ports"]
        return {binding["HostIp"] for bindings in ports.values() for binding in bindings or ()}

    def token(self, *arguments):
        return self("exec", "-T", "server", "layerlab-server", "token", "create", *arguments)


@pytest.fixture(scope="module")
def compose():
    if subprocess.run([outside.program("docker"), "info"], capture_output=True).returncode:
        outside.lacking("no Docker engine is running")
    stack = Stack()
    stack("build", "server")  # the other services then find its layers in the cache
    yield stack
    print(stack("logs"))
    stack("--profile", "grade", "down", "--volumes", "--rmi", "local")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "hw1.toml").write_text(ASSIGNMENT.format(policy=""))
    (tmp_path / "class").mkdir()
    (tmp_path / "class" / "ada.py").write_text(RIGHT)
    (tmp_path / "class" / "bo.py").write_text(WRONG)
    return tmp_path


def test_a_course_on_two_workers_outlasts_down_and_up(compose, folder):
    compose("up", "--wait", "--scale", "worker=2")
    assert [one["State"]["Health"]["Status"] for one in compose.inspect("worker")] == ["healthy"] * 2
    assert compose.published_on("server") == {"127.0.0.1"}
    assert compose.published_on("db") == compose.published_on("worker") == set()
    assert compose("exec", "-T", "server", "id", "-u") != "0"
    with layerlab.connect(f"127.0.0.1:{compose.port}") as lab:
        assert lab.forward(layerlab.ReLU(), np.array([-1.0, 2.0])).tolist() == [0, 2]

    staff = compose.token("grace", "--course", "ml101")
    with layerlab.connect(staff) as lab:
        lab.course.publish(folder / "hw1.toml")
        [bo] = lab.course.enroll([Member(id="bo")])
    with layerlab.connect(bo.link) as lab:
        assert lab.submit("hw1", folder / "class" / "bo.py").score == WRONG_SCORE

    compose("down")
    compose("up", "--wait", LAYERLAB_SANDBOX="chroot")  # as on a kernel without Landlock
    with layerlab.connect(staff) as lab:
        assert lab.course.grade("hw1", "bo").score == WRONG_SCORE
    with layerlab.connect(bo.link) as lab:
        assert lab.submit("hw1", folder / "class" / "ada.py").score == 8
    assert "chroot" in compose("logs", "worker")


def test_a_public_host_wants_tls_and_a_token_and_its_links_outlast_a_restore(compose):
    public = {"LAYERLAB_PUBLIC_HOST": "localhost"}
    compose("up", "--wait", "server", **public)
    assert "0.0.0.0" in compose.published_on("server")
    link = compose.token("notebook")

    dump = compose.piped(b"", "exec", "-T", "db", "pg_dump", "-U", "layerlab", "--format=custom")
    certificate = compose.piped(b"", "exec", "-T", "server", "cat", "/data/tls.pem")
    compose("down", "--volumes")
    compose("up", "--wait", "db", **public)
    compose.piped(dump, "exec", "-T", "db", "pg_restore", "-U", "layerlab", "-d", "layerlab", "--single-transaction")
    compose.piped(certificate, "run", "--rm", "-T", "server", "sh", "-c", "umask 077; cat > /data/tls.pem", **public)
    compose("up", "--wait", "server", **public)
    with layerlab.connect(link) as lab:
        assert lab.param_count(layerlab.Linear(4, 3)).total == 15

    token = link.removeprefix("layerlab://").partition("@")[0]
    with layerlab.connect(link, token=token[:-4] + "0000") as lab, pytest.raises(layerlab.Error) as refusal:
        lab.param_count(layerlab.Linear(4, 3))
    assert refusal.value.code == "UNAUTHENTICATED"
    with layerlab.connect(f"127.0.0.1:{compose.port}", token=token, timeout=2) as lab, pytest.raises(layerlab.Error):
        lab.param_count(layerlab.Linear(4, 3))  # in plain text


@pytest.mark.parametrize("sandbox", ["", "chroot"])
def test_one_command_grades_a_folder(compose, folder, sandbox):
    variables = {"LAYERLAB_FOLDER": str(folder), "LAYERLAB_SANDBOX": sandbox}
    compose("run", "--rm", "grade", "hw1.toml", "class", "--out", "results", **variables)
    rows = csv.DictReader((folder / "results" / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["student"]: float(row["score"]) for row in rows} == {"ada": 8, "bo": WRONG_SCORE}
