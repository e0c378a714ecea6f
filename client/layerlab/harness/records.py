"""What passes between the judge and the harness: check.proto's messages, with arrays for tensors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from google.protobuf.internal.containers import MessageMap

from layerlab.tensors import Array, decode, encode
from layerlab.v1 import check_pb2 as pb
from layerlab.v1.report_pb2 import Finding
from layerlab.v1.tensor_pb2 import Tensor

Arrays = dict[str, Array]

MAX_READINGS = 48
UNWRITTEN = "Unwritten"  # kinds of fault that are no crash
UNCALLABLE = "Uncallable"


@dataclass
class Case:
    """Inputs by role, with samples in rows and a weight as (out, in)."""

    name: str
    inputs: Arrays
    integers: bool = False

    def passes(self) -> Iterator[Arrays]:
        """Fresh inputs for each call of an adapter or a program. Only the last call is judged."""
        own = {role: array for role, array in self.inputs.items() if not role.startswith(("earlier_", "other_"))}
        whole = ("labels", "x") if self.integers else ("labels",)
        for prefix in ("earlier_", "") if "earlier_x" in self.inputs else ("",):
            yield {
                role: self.inputs.get(prefix + role, array).astype(np.int64 if role in whole else array.dtype)
                for role, array in own.items()
            }

    def write(self, into: pb.Case) -> None:
        into.name, into.integers = self.name, self.integers
        _write(self.inputs, into.inputs)

    @classmethod
    def read(cls, message: pb.Case) -> Self:
        return cls(message.name, _read(message.inputs), message.integers)


@dataclass
class Observation:
    """What one case gave: arrays by role, and what went wrong in "forward" or "backward"."""

    results: Arrays = field(default_factory=dict)
    faults: dict[str, pb.Fault] = field(default_factory=dict)


@dataclass
class Reading:
    """Every case's observation, under one guess at the code's conventions."""

    conventions: dict[str, str]
    observations: dict[str, Observation]
    entry: str = ""
    file: str = ""
    guessed: bool = False
    uses: list[str] = field(default_factory=list)


@dataclass
class Attempt:
    """All that the harness has to say on one exercise. With no readings, the remarks say why."""

    readings: list[Reading] = field(default_factory=list)
    remarks: list[Finding] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)

    def write(self, into: pb.Attempt) -> None:
        into.remarks.extend(self.remarks)
        into.libraries.extend(self.libraries)
        for reading in self.readings:
            message = into.readings.add(
                entry=reading.entry, file=reading.file, conventions=reading.conventions, guessed=reading.guessed
            )
            message.uses.extend(reading.uses)
            for name, observation in reading.observations.items():
                seen = message.observations[name]
                _write(observation.results, seen.results)
                for stage, fault in observation.faults.items():
                    seen.faults[stage].CopyFrom(fault)

    @classmethod
    def read(cls, message: pb.Attempt) -> Self:
        """The message is untrusted. Raises a ValueError if it is malformed."""
        if len(message.readings) > MAX_READINGS:
            raise ValueError(f"an attempt has at most {MAX_READINGS} readings, but {len(message.readings)} arrived")
        readings = [
            Reading(
                dict(reading.conventions),
                {name: Observation(_read(o.results), dict(o.faults)) for name, o in reading.observations.items()},
                reading.entry,
                reading.file,
                reading.guessed,
                list(reading.uses),
            )
            for reading in message.readings
        ]
        return cls(readings, list(message.remarks), list(message.libraries))


def _write(arrays: Arrays, into: MessageMap[str, Tensor]) -> None:
    for role, array in arrays.items():
        encode(array, into[role])


def _read(tensors: Mapping[str, Tensor]) -> Arrays:
    return {role: decode(tensors[role]) for role in tensors}
