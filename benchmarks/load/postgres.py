"""A PostgreSQL of our own, with its default settings, in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

USER = "nobody" if os.name == "posix" and os.geteuid() == 0 else None  # it refuses to run as root


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def hand_over(folder: Path) -> None:
    folder.chmod(0o700)
    if USER:
        shutil.chown(folder, USER)


class Postgres:
    def __init__(self, initdb: str) -> None:
        self.programs = Path(initdb).resolve().parent
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="layerlab-postgres-")), free_port()
        hand_over(self.folder)

    def __enter__(self) -> Self:
        self._run("initdb", "--auth=trust", "--username=layerlab", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)

    @property
    def pid(self) -> int:
        return int((self.folder / "data" / "postmaster.pid").read_text().split()[0])

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://layerlab@127.0.0.1:{self.port}/{name}"

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program: str, *arguments: str | Path) -> None:
        command = [self.programs / program, "--pgdata", self.folder / "data", *arguments]
        # Popen's own `user` needs a real fork, whose child can crash while gRPC is running.
        as_user = ["setpriv", f"--reuid={USER}"] if USER else []
        subprocess.run([*as_user, *command], cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
