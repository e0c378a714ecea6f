"""Real `layerlab-server serve` processes for tests."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

COMMAND = str(Path(sys.executable).with_name("layerlab-server"))


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Served:
    def __init__(self, folder, flags, env):
        self.folder, self._flags, self._env, self.port = Path(folder), flags, os.environ | env, 0
        self.folder.mkdir(exist_ok=True)
        self.start()

    def start(self):
        """A second start takes the same port."""
        with (self.folder / "log").open("w") as log:
            flags = ["--data-dir", self.folder / "data", "--port", str(self.port), *self._flags]
            self.process = psutil.Popen([COMMAND, "serve", *flags], stderr=log, env=self._env)
        until(lambda: "listening on" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(r"listening on \S+:(\d+)", self.log)[1])
        self.address = f"127.0.0.1:{self.port}"

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *verb):
        return subprocess.run([COMMAND, *verb, "--data-dir", self.folder / "data"], capture_output=True, text=True)

    def link(self, name="tester"):
        return self.run("token", "create", name).stdout.strip()

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()


@contextmanager
def serve(folder, *flags, **env):
    server = Served(folder, flags, {"LAYERLAB_NO_WORKER": "1"} | env)
    try:
        yield server
    finally:
        server.kill()
