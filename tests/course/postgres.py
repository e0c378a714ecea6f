"""A real PostgreSQL of the tests' own, from the programs on PATH."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

import outside

USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def hand_over(folder):
    folder.chmod(0o700)
    if USER:
        shutil.chown(folder, USER)


class Postgres:
    def __init__(self):
        self.programs = Path(outside.program("initdb")).resolve().parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="layerlab-postgres-")), free_port()
        hand_over(self.folder)

    def __enter__(self):
        self._run("initdb", "--auth=trust", "--username=layerlab", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, folder=None):
        """Gives its URL. With `folder`, its tables are kept there."""
        name = f"test_{uuid.uuid4().hex}"
        if folder:
            hand_over(folder)
            self._execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self._execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'pg_default'}")
        return self._url(name)

    def drop_database(self, url):
        name = url.rpartition("/")[2]
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")
        self._execute(f"DROP TABLESPACE IF EXISTS {name}")

    def _url(self, name):
        return f"postgresql://layerlab@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments):
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=USER, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
