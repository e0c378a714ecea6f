"""Runs a contender in an environment of its own, which is built at first use from environments/NAME.txt."""

import ipaddress
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parent.parent

# layerlab's server tells glibc to keep freed memory. Everybody else gets the same.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


def python_of(environment: str) -> Path:
    pins, folder = ROOT / f"benchmarks/environments/{environment}.txt", ROOT / f".venv-{environment}"
    python, installed = folder / "bin/python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        print(f"Installing {pins.name} into {folder.name}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--requirement", pins], check=True)
        installed.write_text(pins.read_text())
    return python


class Contender:
    """Takes orders and answers as lines of JSON. It is frozen between its turns, since some spin while idle."""

    def __init__(self, process: psutil.Popen, log: Path) -> None:
        self._process, self._log = process, log
        self.greeting = self.receive()
        self._family = _family_of(process)
        for member in self._family:
            for link in member.net_connections():
                if link.status == psutil.CONN_LISTEN and not _is_loopback(link.laddr.ip):
                    raise SystemExit(f"{member.name()} listens on {link.laddr.ip}, which is not loopback.")

    def send(self, *order: object) -> None:
        print(json.dumps(order), file=self._process.stdin, flush=True)

    def receive(self) -> Any:
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{' '.join(map(str, self._process.args))} failed:\n{self._log.read_text()[-3000:]}")
        return json.loads(line)

    def hold(self, politely: bool) -> None:
        """Gives each process a core, as far as there are any. A polite thread does not push aside its waker."""
        cores = sorted(os.sched_getaffinity(0))
        for position, member in enumerate(self._family):
            for thread in member.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, {cores[min(position, len(cores) - 1)]})
                    os.sched_setscheduler(thread.id, os.SCHED_BATCH if politely else os.SCHED_OTHER, os.sched_param(0))

    def freeze(self) -> None:
        for member in self._family:
            member.suspend()

    def take_turn(self, *order: object) -> Any:
        for member in self._family:
            member.resume()
        self.send(*order)
        answer = self.receive()
        self.freeze()
        return answer


@contextmanager
def started(python: Path | str, module: str, *arguments: str, env: dict[str, str]) -> Iterator[Contender]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = {
            **dict.fromkeys(["HOME", "TMPDIR"], scratch),
            "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT}{os.pathsep}{ROOT / 'server'}",
        }
        command = [python, "-m", f"benchmarks.contenders.{module}", *arguments]
        log, pipe = Path(scratch, "log"), subprocess.PIPE
        with log.open("w") as errors:
            process = psutil.Popen(
                command, stdin=pipe, stdout=pipe, stderr=errors, text=True, env=os.environ | paths | env
            )
        family = []  # noted early too, since a parent that has died no longer leads to its children
        try:
            contender = Contender(process, log)
            family = _family_of(process)
            yield contender
        finally:
            _end(list({*family, *_family_of(process)}))


def _family_of(process: psutil.Process) -> list[psutil.Process]:
    try:
        return [process, *process.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def _end(family: list[psutil.Process]) -> None:
    """Asks first, as Triton would otherwise leave its shared memory behind."""
    for steps in ((psutil.Process.terminate, psutil.Process.resume), (psutil.Process.kill,)):
        for member in family:
            with suppress(psutil.NoSuchProcess):
                for step in steps:
                    step(member)
        family = psutil.wait_procs(family, timeout=4)[1]


def _is_loopback(host: str) -> bool:
    return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
