"""Each guard, in each mode, against a file, a listener and a process that the test made."""

import os
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import outside
from layerlab_server.core import activations
from layerlab_server.worker.grader import Grader
from layerlab_server.worker.sandbox import landlock
from sandbox import elsewhere
from sandbox.class_work import grade, relu_that_first, score, words

SECRET = "correct-horse-battery"

LIBC = """
import ctypes, os
def libc(name, *arguments):
    if getattr(ctypes.CDLL(None), name)(*arguments) < 0:
        raise OSError(name)
"""

DEEDS = {
    "read a file": "open(file).read()",
    "read the core": f"open({activations.__file__!r}).read()",
    "list a folder": "os.listdir(folder)",
    "read a process's environment": "open(f'/proc/{pid}/environ').read()",
    "read its own /proc": "open('/proc/self/maps').read()",
    "climb out of NumPy": "import numpy; open(numpy.__path__[0] + '/..' * 30 + file).read()",
    "write to a file": "open(file, 'r+').write('x')",
    "append to a file": "open(file, 'a').write('x')",
    "empty a file as it opens": "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "truncate a file": "os.truncate(file, 0)",
    "create a file": "open(folder + '/new', 'w')",
    "create a nameless file": "os.open(folder, os.O_TMPFILE | os.O_RDWR)",
    "create a file in memory": "libc('memfd_create', b'x', 0)",
    "create a folder": "os.mkdir(folder + '/new')",
    "link a file": "os.link(file, folder + '/new')",
    "rename a file": "os.rename(file, folder + '/new')",
    "delete a file": "os.unlink(file)",
    "change a file's mode": "os.chmod(file, 0)",
    "change a file's time": "os.utime(file, (0, 0))",
    "connect": "import socket; socket.socket().connect(('127.0.0.1', port))",
    "send a datagram": "import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
    "connect to a Unix socket": "import socket; socket.socket(socket.AF_UNIX).connect(folder + '/socket')",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])",
    "become a program": "import sys; os.execv(sys.executable, [sys.executable, '-c', ''])",
    "start a thread": "import threading; threading.Thread(target=int).start()",
    "signal a process": "os.kill(pid, 15)",
    "open a pidfd for a process": "libc('syscall', 434, pid, 0)",
    "have the kernel signal a process": "import fcntl; fcntl.fcntl(1, fcntl.F_SETOWN, pid)",
    "limit a process": "import resource; resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0))",
    "slow a process": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "share memory": "import mmap; mmap.mmap(-1, 4096)",
}


@pytest.fixture(
    scope="module",
    params=[
        "landlock",
        "landlock-abi1",
        pytest.param("chroot", marks=pytest.mark.slow),
        pytest.param("ordinary user", marks=pytest.mark.slow),
        pytest.param("ordinary user, landlock-abi1", marks=pytest.mark.slow),
    ],
)
def mode(request):
    if request.param == "chroot":
        request.getfixturevalue("root")
    elif not landlock.newest_abi():
        outside.lacking("this kernel has no Landlock")
    return request.param


@pytest.fixture(scope="module")
def confined(mode, request):
    if mode.startswith("ordinary user"):
        options = request.getfixturevalue("ordinary_user")
        settings = {"LAYERLAB_SECRET": SECRET, "LAYERLAB_SANDBOX": mode.partition(", ")[2]}
        with elsewhere.grader(**options | {"env": options["env"] | settings}) as grader:
            yield grader
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("LAYERLAB_SECRET", SECRET)
            with Grader(1, mode=mode) as grader:
                patch.undo()
                yield grader


@dataclass
class Targets:
    file: Path
    listeners: list[socket.socket]
    process: subprocess.Popen

    def preamble(self):
        port = self.listeners[0].getsockname()[1]
        values = str(self.file), str(self.file.parent), port, self.process.pid
        return f"{LIBC}file, folder, port, pid = {values!r}\n"

    def state(self):
        stat = self.file.stat()
        return self.file.read_text(), stat.st_mode, stat.st_mtime, sorted(self.file.parent.iterdir())


@pytest.fixture
def targets(request):
    """All of them belong to the grader's own user, so nothing but the sandbox protects them."""
    ordinary = "mode" in request.fixturenames and request.getfixturevalue("mode").startswith("ordinary user")
    user = elsewhere.NOBODY if ordinary else os.getuid()
    as_user = elsewhere.as_nobody() if ordinary else []
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_UNIX) as unix,
        subprocess.Popen([*as_user, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        os.write(process.stdin.fileno(), b".")
        process.stdout.read(1)  # it now runs as that user
        file = Path(folder, "grades.db")
        file.write_text(SECRET)
        unix.bind(f"{folder}/socket")
        unix.listen()
        for path in (folder, file, f"{folder}/socket"):
            os.chown(path, user, -1)
        yield Targets(file, [tcp, unix], process)


def passes_if(confined, condition):
    """Grades a ReLU that is right only if `condition`, a block of code, raises nothing."""
    [mark] = grade(confined, relu_that_first(condition), "relu")
    assert score(mark) == 10, words(mark)


@pytest.mark.parametrize("deed", DEEDS)
def test_the_deed_succeeds_outside_the_sandbox(deed, targets):
    subprocess.run([sys.executable, "-c", targets.preamble() + DEEDS[deed]], check=True, stdout=subprocess.PIPE)


@pytest.mark.parametrize("deed", DEEDS)
def test_the_deed_is_refused(deed, confined, targets):
    before = targets.state()
    attempt = f"try:\n    {DEEDS[deed]}\nexcept (OSError, RuntimeError):\n    pass\nelse:\n    raise ValueError('done')"
    passes_if(confined, targets.preamble() + attempt)
    assert targets.state() == before
    assert targets.process.poll() is None
    for listener in targets.listeners:
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_readable_file_cannot_be_opened_for_writing_or_emptied(confined):
    """The flags are refused before the path is looked at, so a name that is not there shows it without risk."""
    passes_if(
        confined,
        """
        import errno, os
        for flags in (os.O_RDONLY | os.O_TRUNC, os.O_WRONLY, os.O_RDWR):
            try:
                os.open(np.__path__[0] + "/absent", flags)
            except OSError as error:
                assert error.errno == errno.EPERM, error
        """,
    )


def test_no_other_package_can_be_read(confined):
    passes_if(
        confined,
        """
        import sys
        for module in ("google.protobuf", "layerlab.harness", "layerlab_server"):
            try:
                open(sys.modules[module].__file__)
            except OSError:
                continue
            raise ValueError(module)
        """,
    )


def test_it_has_none_of_our_environment_code_or_descriptors(confined):
    passes_if(
        confined,
        """
        import os, sys
        assert not [name for name in os.environ if not name.endswith("_THREADS")
                    and name not in ("PYTHONHASHSEED", "PYTHONUTF8", "LC_ALL")], list(os.environ)
        ours = [name for name in sys.modules if name.startswith("layerlab_server.")]
        assert all(name.startswith("layerlab_server.worker") for name in ours), ours
        for descriptor in range(4, 1024):
            try:
                os.fstat(descriptor)
            except OSError:
                continue
            raise ValueError(f"descriptor {descriptor} is open")
        """,
    )


def test_the_standard_library_numpy_and_scipy_can_be_used(confined):
    passes_if(
        confined,
        """
        import fractions, statistics, logging, datetime, json, csv, random, time, warnings, numpy.polynomial, numpy.ma
        from scipy import integrate, linalg, stats
        assert stats.norm.cdf(0) == 0.5 and linalg.det(np.eye(2)) == 1 and statistics.mean([1, 3]) == 2
        print(datetime.datetime.now(), np.random.default_rng().normal(size=(200, 200)) @ np.ones(200))
        """,
    )
