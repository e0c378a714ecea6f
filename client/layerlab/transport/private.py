"""A server process of one's own. It ends when its standard input closes, as it does however this process ends."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import weakref
from pathlib import Path

from layerlab.errors import Error


class PrivateServer:
    def __init__(self, data_dir: Path | None) -> None:
        self.token = secrets.token_urlsafe(32)
        self.target = ""
        self._data_dir = data_dir and str(data_dir.resolve())
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._folder = tempfile.mkdtemp(prefix="layerlab-")
        self._log = Path(self._folder, "server.log")
        self._start()

    def _start(self) -> None:
        with self._log.open("wb") as errors:
            self._process = subprocess.Popen(
                # -P: a learner's own numpy.py or random.py in this folder must not be imported.
                [sys.executable, "-P", "-m", "layerlab_server.private"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                bufsize=0,
                # Ctrl-C and a notebook's stop button signal the whole group, and are meant for the caller alone.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self._process.stdin and self._process.stdout
        weakref.finalize(self, self._process.stdin.close)  # Ctrl-C in connect() leaves nobody to call stop()
        orders = {"token": self.token, "folder": self._folder, "data_dir": self._data_dir}
        self._process.stdin.write(json.dumps(orders).encode() + b"\n")
        with self._process.stdout as output:
            self.target = output.readline().decode().strip()
        if not self.target:
            self._process.wait()
            last_words = self.last_words()
            self.stop()
            raise Error(f"The private server did not start:\n{last_words}", "SERVER_DID_NOT_START")

    def last_words(self) -> str:
        """The end of the server's log, which is deleted with it."""
        return self._log.read_text(errors="replace")[-2000:]

    def revive(self) -> bool:
        """Starts the server again, at a new target and with the same data, if it has died."""
        with self._lock:
            dead = os.getpid() == self._owner and self._process.poll() is not None
            if dead:
                self._let_go()
                self._start()
            return dead

    def stop(self) -> None:
        """In a forked child this only lets go of the pipe, which would keep the server alive after its owner."""
        self._let_go()
        if os.getpid() == self._owner:
            try:
                self._process.wait(10)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _let_go(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()
