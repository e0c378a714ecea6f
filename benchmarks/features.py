"""Every feature through each interface, on inputs that nothing was tuned to."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from benchmarks.classroom import write_class
from benchmarks.figures import table, timed, typical_seconds
from benchmarks.grading import COMMAND

import layerlab
import layerlab.aio
from layerlab import GELU, LeakyReLU, Linear, ReLU, Sigmoid, SiLU, Softmax, Step, Tanh
from layerlab.calls import compute_messages
from layerlab.transport.address import parse
from layerlab.v1.compute_pb2_grpc import ComputeServiceStub

ROUNDS = 3
SECONDS = 0.05  # of one turn
SMALL, LARGE = (3, 7), (1009, 997)

Cases = Mapping[str, Mapping[str, Callable[[], object]]]  # by row, then by column

_draw = np.random.default_rng(2).standard_normal


def run() -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        link = stack.enter_context(_served(folder / "data"))
        lab = stack.enter_context(layerlab.connect(link))
        _compare("Forward, backward", _activations(lab))
        _compare("Weights sent with the call", _compute_calls(lab, link, stack))
        _compare("Course of 100", _course_calls(lab, link, folder))
    _compare("From a fresh process", _start_up())


def _compare(title: str, cases: Cases) -> None:
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for row, calls in cases.items():
            for column, call in calls.items():
                times[row, column].append(typical_seconds(call, SECONDS))
    columns = list(dict.fromkeys(column for _, column in times))
    rows = [[row, *(timed(times[row, each]) if each in cases[row] else "" for each in columns)] for row in cases]
    table([title, *columns], rows)


@contextmanager
def _served(data: Path) -> Iterator[str]:
    """An instructor's link to a `layerlab-server serve`."""
    command = COMMAND.with_name("layerlab-server")
    log = data.with_suffix(".log")
    with log.open("w") as errors, log.open() as lines:
        server = subprocess.Popen([command, "serve", "--port", "0", "--data-dir", data], stderr=errors)
        try:
            while server.poll() is None and "listening on" not in lines.readline():
                time.sleep(0.01)
            create = [command, "token", "create", "staff", "--course", "bench", "--data-dir", data]
            yield subprocess.check_output(create, text=True).strip()
        finally:
            server.terminate()
            server.wait()


def _activations(lab: layerlab.Lab) -> Cases:
    inputs = {
        f"{size} {dtype}": _draw(shape, dtype)
        for size, shape in {"21": SMALL, "1M": LARGE}.items()
        for dtype in ("float32", "float64")
    }

    lab.forward(GELU(), [0.0])  # the first in float64 imports SciPy

    def there_and_back(layer: Any, x: Any) -> None:
        lab.backward(layer, x, lab.forward(layer, x))

    layers = [Step(), Sigmoid(), Tanh(), ReLU(), LeakyReLU(), GELU(), GELU(approximate="tanh"), SiLU(), Softmax()]
    return {str(layer): {name: partial(there_and_back, layer, x) for name, x in inputs.items()} for layer in layers}


def _compute_calls(lab: layerlab.Lab, link: str, stack: ExitStack) -> Cases:
    small, odd = lab.init([Linear(7, 5), Tanh()]), lab.init([Linear(997, 331), SiLU(), Linear(331, 13)])
    deep, sizes = lab.init([Linear(31, 31), Tanh()] * 50), [Linear(997, 331), Linear(331, 997)]
    x, large, narrow = _draw(SMALL), _draw(LARGE), _draw((17, 31))
    calls = {
        "forward 3×7": ("forward", small, x),
        "backward 3×7": ("backward", small, x, _draw((3, 5))),
        "forward 1×997": ("forward", odd, large[:1]),
        "backward 1×997": ("backward", odd, large[:1], _draw((1, 13))),
        "forward 1009×997": ("forward", odd, large),
        "forward 1009×997, not contiguous": ("forward", odd, _draw(LARGE[::-1]).T),
        "backward 1009×997": ("backward", odd, large, _draw((LARGE[0], 13))),
        "forward, 100 layers": ("forward", deep, narrow),
        "backward, 100 layers": ("backward", deep, narrow, narrow),
        "trace, 100 layers": ("trace", deep, narrow),
        "trace 1009×997": ("trace", odd, large),
        "param_count, 100 layers": ("param_count", deep),
        "init, 660,000 weights": ("init", sizes),
        "upload, 330,000 weights": ("upload", odd),
        "collapse 997×331×997": ("collapse", lab.init(sizes)),
        "loss 3×7": ("loss", "cross_entropy", x, np.arange(3)),
        "loss 1009×997": ("loss", "cross_entropy", large, np.arange(LARGE[0]) % 997),
    }
    loop = stack.enter_context(asyncio.Runner()).get_loop()
    aio = layerlab.aio.connect(link)
    stack.callback(lambda: loop.run_until_complete(aio.close()))
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    stub = ComputeServiceStub(stack.enter_context(grpc.insecure_channel(str(parse(link).replicas[0]), options)))

    def awaited(name: str, *arguments: object) -> None:
        loop.run_until_complete(getattr(aio, name)(*arguments))

    cases = {}
    for row, (name, *arguments) in calls.items():
        unary = getattr(stub, name.title().replace("_", ""))
        cases[row] = {
            "SDK": partial(getattr(lab, name), *arguments),
            "Async SDK": partial(awaited, name, *arguments),
            "Unary RPC": partial(unary, _unary_request(name, *arguments)),
        }
        if name in ("forward", "backward", "trace"):
            cases[row]["SDK, once uploaded"] = partial(getattr(lab, name), lab.upload(arguments[0]), *arguments[1:])
    return cases


def _unary_request(name: str, *arguments: object) -> Any:
    defaults = {"init": (0, np.float64), "loss": ("mean", None)}.get(name, ())
    request = getattr(compute_messages, name)(*arguments, *defaults)
    for array, into in request.outgoing:
        into.data = array.astype(float).tobytes()
    return getattr(request.call, name)


def _course_calls(lab: layerlab.Lab, link: str, folder: Path) -> Cases:
    def command(*words: str | Path) -> Callable[[], object]:
        return partial(_command, COMMAND, *words, "--address", link)

    right = next(name for name, result in write_class(folder, 100, messy=0).items() if sum(result.scores.values()) > 9)
    assignment, notebook, out = folder / "hw1.toml", folder / "submissions" / f"{right}.ipynb", folder / "export"
    command("grade", assignment, folder / "submissions", "--out", folder / "graded")()
    return {
        "check, one layer": {
            "SDK": partial(lab.check, notebook, layer="linear"),
            "Command": command("check", notebook, "--layer", "linear"),
        },
        "check, four layers": {"SDK": partial(lab.check, notebook), "Command": command("check", notebook)},
        "practice": {
            "SDK": partial(lab.practice, "hw1", notebook),
            "Command": command("submit", "--practice", "hw1", notebook),
        },
        "regrade": {"SDK": partial(lab.course.regrade, "hw1"), "Command": command("course", "regrade", "hw1")},
        "submit, until the marks": {
            "SDK": partial(lab.submit, "hw1", notebook),
            "Command": command("submit", "hw1", notebook),
        },
        "gradebook": {"SDK": lambda: list(lab.course.grades("hw1")), "Command": command("course", "grades", "hw1")},
        "export, with class report and feedback": {
            "SDK": partial(lab.course.export, "hw1", out),
            "Command": command("course", "export", "hw1", "--out", out),
        },
    }


def _start_up() -> Cases:
    python = {
        "Python alone": "",
        "import numpy, grpc": "import numpy, grpc",
        "import layerlab": "import layerlab",
        "connect(), with a private server": "import layerlab; layerlab.connect()",
    }
    commands = {row: [sys.executable, "-c", code] for row, code in python.items()} | {
        "layerlab --help": [COMMAND, "--help"],
        "layerlab params 784 128 10": [COMMAND, "params", "784", "128", "10"],
    }
    return {row: {"Until it exits": partial(_command, *words)} for row, words in commands.items()}


def _command(*words: str | Path) -> None:
    subprocess.run(words, check=True, capture_output=True)
