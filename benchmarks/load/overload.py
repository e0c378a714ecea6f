"""Ten times what one default server can take, of each kind of call in turn."""

import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, NamedTuple

import grpc
import numpy as np
import psutil
from benchmarks.figures import table
from benchmarks.load.callers import Sigmoid, calling, crowd, percentiles, submitting
from benchmarks.load.site import Site, Student, usage

import layerlab
from layerlab import tensors
from layerlab.course.work import read_work
from layerlab.harness.live import Live
from layerlab.harness.run import attempt
from layerlab.transport import channels, wire
from layerlab.transport.address import parse
from layerlab.v1 import check_pb2, compute_pb2, course_pb2
from layerlab_server import judge

TIMES = 10
STUDENTS, BYSTANDERS = 1000, 10
QUICK_SECONDS = 3.0  # for 99 in 100 refusals
ALLOWED_GROWTH_MIB = 100  # from the middle of a flood to its end
_HEAD_START = 2  # seconds for the bystanders to start
_NO_RETRY_TIME = "failed with no time to retry"


class Call(NamedTuple):
    student: Student
    method: str
    payload: bytes


class Flood:
    """Plain gRPC calls, which do not wait for one another and are never retried."""

    def __init__(self, channel: grpc.Channel, students: Sequence[Student], make: Callable[[Student], Call]) -> None:
        self._channel, self._calls = channel, itertools.cycle([make(student) for student in students])
        self.receipts: Counter[str] = Counter()
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)  # by outcome

    def capacity(self, seconds: float) -> float:
        """Calls a second, from callers who wait for their answers."""

        def call_until(end: float) -> int:
            answered = 0
            while time.monotonic() < end:
                answered += self._send().exception() is None
            return answered

        start = time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            return sum(pool.map(call_until, [start + seconds] * 8)) / (time.monotonic() - start)

    def pour(self, rate: float, seconds: float) -> float:
        """Gives the rate that was reached."""
        self.seconds.clear()
        start, sent = time.monotonic(), 0
        while (now := time.monotonic() - start) < seconds:
            time.sleep(max(0, sent / rate - now))
            self._send()
            sent += 1
        while sum(map(len, list(self.seconds.values()))) < sent:  # each has a deadline
            time.sleep(0.1)
        return sent / seconds

    def _send(self) -> Any:
        call, start = next(self._calls), time.perf_counter()
        metadata = (
            ("authorization", f"Bearer {parse(call.student.link).token}"),
            (wire.REQUEST_BYTES, str(len(call.payload))),
        )
        future = _stub(self._channel, call.method).future(call.payload, timeout=60, metadata=metadata)
        future.add_done_callback(partial(self._note, call, start))
        return future

    def _note(self, call: Call, start: float, future: Any) -> None:
        trailers = dict(future.trailing_metadata() or ())
        if future.code() == grpc.StatusCode.OK:
            outcome = "answered"
            self.receipts[call.student.id] += call.method.endswith("/Submit")
        elif wire.RETRY_AFTER in trailers:
            outcome = f"refused: {trailers[wire.REASON]}"
        elif future.code() == grpc.StatusCode.CANCELLED:
            outcome = "dropped by gRPC, unread"
        else:
            outcome = f"{_NO_RETRY_TIME}: {future.code().name}"
        self.seconds[outcome].append(time.perf_counter() - start)


@cache
def _stub(channel: grpc.Channel, method: str) -> Any:
    return channel.unary_unary(f"/layerlab.v1.{method}")


def _heavy_forward(stack_id: str, student: Student) -> Call:
    request = compute_pb2.ForwardRequest(stack_id=stack_id)
    tensors.encode(np.ones((256, 8), np.float32), request.input)
    return Call(student, "ComputeService/Forward", request.SerializeToString())


def _judge(request: bytes, student: Student) -> Call:
    return Call(student, "CheckService/Judge", request)


def _attempt() -> bytes:
    request = check_pb2.JudgeRequest(exercise=check_pb2.Exercise(layer="gelu"))
    request.exercise.entry = "Sigmoid"  # wrong, so every known mistake is tried
    attempt(Live(Sigmoid), request.exercise, judge.draw(request.exercise, request.seed)).write(request.attempt)
    return request.SerializeToString()


def _submit(student: Student) -> Call:
    request = course_pb2.SubmitRequest(assignment_id="hw1", files=read_work([student.notebook]))
    return Call(student, "CourseService/Submit", request.SerializeToString())


def run(seconds: int) -> Iterator[str]:
    with Site() as site:
        server, students = site.serve(), site.enrol(STUDENTS)
        bystanders, others = students[:BYSTANDERS], students[BYSTANDERS:]
        with layerlab.connect(site.teacher) as lab:
            sizes = itertools.pairwise([8, *[1024] * 6, 8])
            stack = lab.upload(lab.init([layerlab.Linear(*pair) for pair in sizes], seed=0))
        floods = {
            "heavy Forward": partial(_heavy_forward, stack.stack_id),
            "Judge": partial(_judge, _attempt()),
            "Submit": _submit,
        }
        receipts: Counter[str] = Counter()
        print("Before, through the SDK:\n")
        yield from _through_sdk(bystanders, 5, receipts, lambda: None)
        with channels.local_channel(str(parse(site.teacher))) as channel:
            for name, make in floods.items():
                flood = Flood(channel, others, make)
                yield from _flooded(name, flood, server, seconds / len(floods), bystanders, receipts)
                receipts += flood.receipts
        yield from site.audit(students, receipts)
        print(f"Afterwards, with {usage(server).mib:.0f} MiB in use:\n")
        yield from _through_sdk(bystanders, 5, receipts, lambda: None)


def _flooded(
    name: str,
    flood: Flood,
    server: psutil.Process,
    seconds: float,
    bystanders: Sequence[Student],
    receipts: Counter[str],
) -> Iterator[str]:
    capacity, memory = flood.capacity(3), [usage(server).mib]

    def pour() -> None:
        time.sleep(_HEAD_START)
        with ThreadPoolExecutor(1) as pool:
            pouring = pool.submit(flood.pour, TIMES * capacity, seconds)
            for _ in range(2):
                time.sleep(seconds / 2)
                memory.append(usage(server).mib)
        print(f"{name}: it takes {capacity:.0f} a second, and got {pouring.result():.0f}.", end=" ")
        print("Memory before, midway and at the end: {:.0f}, {:.0f} and {:.0f} MiB.\n".format(*memory))
        rows = [[outcome, f"{len(times):,}", *percentiles(times)] for outcome, times in flood.seconds.items()]
        table(["Outcome", "Calls", "Median", "99th percentile", "Longest"], rows)
        print("Meanwhile, through the SDK:\n")

    yield from _through_sdk(bystanders, _HEAD_START + seconds, receipts, pour)
    for outcome, times in flood.seconds.items():
        if outcome.startswith(_NO_RETRY_TIME):
            yield f"{len(times)} × {name} {outcome}"
        elif outcome != "answered" and np.percentile(times, 99) > QUICK_SECONDS:
            yield f"more than 1 in 100 refusals of {name} took over {QUICK_SECONDS:g} s ({outcome})"
    if memory[2] - memory[1] > ALLOWED_GROWTH_MIB:
        yield f"memory grew from {memory[1]:.0f} to {memory[2]:.0f} MiB in the flood of {name}"


def _through_sdk(
    students: Sequence[Student], seconds: float, receipts: Counter[str], meanwhile: Callable[[], None]
) -> Iterator[str]:
    """The SDK follows the times to retry, so these callers must see no error."""
    links = [student.link for student in students]
    with crowd(
        (submitting, students, seconds),
        (calling, "Forward", links, 0.5, seconds),
        (calling, "large Forward", links[:2], 2, seconds),
        (calling, "check", links[:2], 2, seconds),
    ) as tally:
        meanwhile()
    receipts += tally.receipts
    yield from tally.report()
