"""The harness for a program in any language: a line of JSON goes in for each case, and a line comes back."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from layerlab.errors import InvalidInput
from layerlab.harness.conventions import CONVENTIONS, slope_of
from layerlab.harness.records import Arrays, Attempt, Case, Observation, Reading
from layerlab.harness.scope import LoadError
from layerlab.harness.wording import error, printable, say
from layerlab.v1.check_pb2 import Exercise, Fault

MAX_OUTPUT_BYTES = 8 << 20

_RESULT = re.compile(r"output|derivative|grad_(?:input|weight\d*|bias\d*)")
_LAYOUT = ("samples", "data", "weight")  # the protocol fixes these
# How C, Go, R and Rust print what JSON has no word for.
_NOT_FINITE = re.compile(r'"[^"]*"|[-+]?(?P<nan>nan(?:\(\w*\))?|null|NA)\b|\+?(?P<inf>inf(?:inity)?)\b', re.IGNORECASE)
_MAX_MESSAGE = 300


class _Run(NamedTuple):
    replies: list[str]
    status: int
    complaint: str  # the end of its standard error


class Program:
    """Goes where code goes in `lab.check`. `command` is a path or a command line; no shell runs it."""

    def __init__(self, command: str | Sequence[str], *, timeout: float = 10.0) -> None:
        self._words = _words(command) if isinstance(command, str) else list(command)
        if not self._words:
            raise InvalidInput("The program's command is empty.", "BAD_ARGUMENT")
        self._name, self._timeout = printable(Path(self._words[0]).name), timeout

    def attempt(self, exercise: Exercise, cases: Sequence[Case]) -> Attempt:
        cases = [case for case in cases if case.name != "fresh"]  # that one looks inside a Python object
        try:
            seen = self._observe(exercise, cases)
        except LoadError as failure:
            return Attempt(remarks=[failure.finding])
        if _is_rounded(seen):
            advice = say(
                "The program prints only 6 digits of each number, which is too few to tell right from wrong. "
                "Print 17, as with std::setprecision(17) or %.17g."
            )
            return Attempt(remarks=[error(advice)])
        stated = {key: value for key, value in exercise.conventions.items() if key not in _LAYOUT}
        forms = CONVENTIONS["prediction"] if "probabilities" in cases[0].inputs and "prediction" not in stated else ()
        ways = [stated | {"prediction": form} for form in forms] or [stated]  # a loss is sent both, and picks one
        return Attempt([Reading(way, seen, self._name) for way in ways])

    def _observe(self, exercise: Exercise, cases: list[Case]) -> dict[str, Observation]:
        requests = [_requests(exercise, case) for case in cases]
        run = self._run([line for lines in requests for line in lines])
        if len(run.replies) >= sum(map(len, requests)):
            ends = np.cumsum([len(lines) for lines in requests])
            return {case.name: _observation(run.replies[end - 1], case) for case, end in zip(cases, ends, strict=True)}
        # It stopped early, perhaps with replies still in its buffer, so each case gets a process of its own.
        seen = {}
        for case, lines in zip(cases, requests, strict=True):
            run = self._run(lines)
            if len(run.replies) >= len(lines):
                seen[case.name] = _observation(run.replies[-1], case)
            elif run.status and seen:
                seen[case.name] = Observation(
                    faults={"forward": Fault(kind=_ending(run.status), message=run.complaint)}
                )
            else:
                sentences = [
                    say("The program ended ({ending}) without answering.", ending=_ending(run.status)),
                    say("For each line that it reads, it should print one line of JSON that starts with a brace."),
                ]
                if run.complaint:
                    sentences.append(say("Its last words: {message}", message=run.complaint))
                raise LoadError(error(*sentences))
        return seen

    def _run(self, requests: list[str]) -> _Run:
        """Files stand in for pipes, so neither side waits for the other and a program need not flush."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            given.write("".join(requests).encode())
            given.seek(0)
            try:
                process = subprocess.Popen(self._words, stdin=given, stdout=out, stderr=errors, start_new_session=True)
            except OSError as failure:
                sentence = say("{name} could not be started: {cause}.", name=self._words[0], cause=failure.strerror)
                raise LoadError(error(sentence)) from None
            try:
                self._wait(process, out.fileno(), errors.fileno())
            finally:
                _stop(process)
            out.seek(0)
            lines = out.read(MAX_OUTPUT_BYTES).decode("utf-8-sig", "replace").splitlines()
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - _MAX_MESSAGE))
            complaint = errors.read(_MAX_MESSAGE).decode(errors="replace").strip()
        return _Run([line for line in lines if line.lstrip().startswith("{")], process.returncode, complaint)

    def _wait(self, process: "subprocess.Popen[bytes]", *files: int) -> None:
        deadline = time.monotonic() + self._timeout
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.02)
            if sum(os.fstat(file).st_size for file in files) > MAX_OUTPUT_BYTES:
                raise LoadError(error(say("The program printed more than {limit} MB.", limit=MAX_OUTPUT_BYTES >> 20)))
            if process.returncode is not None:
                return
            if time.monotonic() > deadline:
                sentence = say(
                    "The program was still running after {seconds} seconds. It should end when its input does.",
                    seconds=f"{self._timeout:g}",
                )
                raise LoadError(error(sentence))


def _words(command: str) -> list[str]:
    if os.path.isfile(command):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return [str(Path(command).absolute())]
    try:
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as failure:
        raise InvalidInput(f"The program's command cannot be read: {failure}.", "BAD_ARGUMENT") from None


def _stop(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)  # with what it started, as `go run` does
        process.wait()


def _ending(status: int) -> str:
    names = {number.value: number.name for number in signal.Signals}
    return names.get(-status) or f"exit({status})"


def _requests(exercise: Exercise, case: Case) -> list[str]:
    """The case's line, after one whose reply is not judged if the case is about a second call."""
    settings: dict[str, object] = {"layer": exercise.layer}
    if exercise.stack:
        settings["stack"] = list(exercise.stack)
    if "leaky_relu" in (exercise.layer, *exercise.stack):
        settings["slope"] = slope_of(exercise)
    return [json.dumps(settings | {role: a.tolist() for role, a in given.items()}) + "\n" for given in case.passes()]


def _observation(line: str, case: Case) -> Observation:
    words = {"nan": "NaN", "inf": "Infinity"}
    results: Arrays = {}
    try:
        reply = json.loads(_NOT_FINITE.sub(lambda word: words.get(word.lastgroup or "", word[0]), line))
        for role in filter(_RESULT.fullmatch, reply):
            results[role] = array = np.array(reply[role], float)
            like = {"output": "grad_output", "derivative": "x", "grad_input": "x"}.get(role, role.removeprefix("grad_"))
            if array.ndim == 1 and like in case.inputs and array.size == case.inputs[like].size:
                results[role] = array.reshape(case.inputs[like].shape)
    except (ValueError, TypeError, OverflowError, RecursionError) as failure:
        rule = say("A reply is one line of JSON that holds lists of numbers, but this arrived: {line}", line=line[:200])
        raise LoadError(error(rule, say("The reason: {cause}", cause=str(failure)[:_MAX_MESSAGE]))) from None
    if reply and not results and "error" not in reply:
        rule = say('A reply holds "output" and the gradients, but this one holds: {keys}.', keys=", ".join(reply)[:200])
        raise LoadError(error(rule))
    if not reply.get("error"):
        return Observation(results)
    fault = Fault(kind="Error", message=printable(str(reply["error"])[:_MAX_MESSAGE]))
    return Observation(results, {"backward" if "output" in results else "forward": fault})


def _is_rounded(seen: dict[str, Observation]) -> bool:
    """Whether the numbers stop at six digits, as they do by default in C and C++."""
    numbers = [n for one in seen.values() for array in one.results.values() for n in array[np.isfinite(array)].tolist()]
    return all(float(f"{n:.6g}") == n for n in numbers) and any(float(f"{n:.5g}") != n for n in numbers)
