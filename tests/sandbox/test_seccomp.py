"""The filter for each processor, run by a small interpreter, since a machine can install only its own."""

import re
import struct
from pathlib import Path

import pytest

import outside
from layerlab_server.worker.sandbox import seccomp

HEADERS = {"x86_64": "x86_64-linux-gnu/asm/unistd_64.h", "aarch64": "asm-generic/unistd.h"}

pytestmark = pytest.mark.parametrize("machine", seccomp.MACHINES)


def decide(machine, number, *arguments, architecture=None):
    data = struct.pack(
        "<IIQ6Q", number, architecture or seccomp.MACHINES[machine], 0, *arguments, *[0] * (6 - len(arguments))
    )
    code, at, value = seccomp.program(machine), 0, 0
    while True:
        operation, if_true, if_false, operand = code[at]
        at += 1
        if operation == seccomp.RETURN:
            return operand
        if operation == seccomp.LOAD:
            [value] = struct.unpack_from("<I", data, operand)
        elif operation == seccomp.AND:
            value &= operand
        else:
            at += if_true if value == operand else if_false


def test_only_listed_calls_pass(machine):
    calls = seccomp.numbers(machine)
    passing = {number for number in range(600) if decide(machine, number, 0, 0) == seccomp.ALLOW}
    assert passing == set(calls.values()) - {calls["fcntl"]}
    assert decide(machine, calls["read"] | 0x40000000) == seccomp.REFUSE  # x32's numbering


def test_another_abi_is_fatal(machine):
    assert decide(machine, seccomp.numbers(machine)["read"], architecture=0x40000003) == seccomp.KILL


def test_arguments_are_checked(machine):
    calls = seccomp.numbers(machine)
    assert decide(machine, calls["openat"], 0, 0, 0o2000000) == seccomp.ALLOW
    for flags in (0o1, 0o2, 0o100, 0o1000, 0o20200000):
        assert decide(machine, calls["openat"], 0, 0, flags) == seccomp.REFUSE
    assert decide(machine, calls["close"], 4) == seccomp.ALLOW
    assert decide(machine, calls["close"], 3) == decide(machine, calls["close"], 3 + (1 << 32)) == seccomp.REFUSE


@pytest.mark.slow
def test_the_numbers_are_the_kernels(machine):
    header = Path("/usr/include", HEADERS[machine])
    if not header.exists():
        pytest.skip(f"{header} is for another processor") if machine == "x86_64" else outside.lacking(f"no {header}")
    known = dict(re.findall(r"#define __NR(?:3264)?_(\w+)\s+(\d+)", header.read_text()))
    known.setdefault("newfstatat", known.get("fstatat"))
    assert seccomp.numbers(machine) == {name: int(known[name]) for name in seccomp.ALLOWED if name in known}
