"""Ten times what one default server can take, of each kind of call in turn."""

import itertools
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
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
QUICK_SECONDS = {50: 0.1, 99: 1.5}  # by percentile of the refusals. A large call may first wait a second for a turn.
ALLOWED_RISE_MIB = 150  # in a flood. Full queues hold up to 900 calls, each on a thread, and SQLite's caches fill.
ALLOWED_GROWTH_MIB = 40  # from the middle of a flood to its end
_HEAD_START = 2  # seconds for the bystanders to start
_NO_RETRY_TIME = "failed with no time to retry"


class Call(NamedTuple):
    student: Student
    payload: bytes
    metadata: tuple[tuple[str, str], ...]


class Flood:
    """Plain gRPC calls, which do not wait for one another and are never retried."""

    def __init__(
        self, channel: grpc.Channel, method: str, students: Sequence[Student], make: Callable[[Student], bytes]
    ) -> None:
        self._stub: Any = channel.unary_unary(f"/layerlab.v1.{method}")
        self._calls = itertools.cycle([_call(student, make(student)) for student in students])
        self.answered: Counter[str] = Counter()  # by student
        self.seconds: defaultdict[str, list[float]] = defaultdict(list)  # by outcome

    def capacity(self, callers: int, seconds: float) -> float:
        """Calls a second, from callers who wait for their answers."""

        def call_until(end: float) -> int:
            answered = 0
            while (now := time.perf_counter()) < end:
                answered += self._send(now).exception() is None
            return answered

        start = time.perf_counter()
        with ThreadPoolExecutor(callers) as pool:
            return sum(pool.map(call_until, [start + seconds] * callers)) / (time.perf_counter() - start)

    def pour(self, rate: float, seconds: float) -> float:
        """Gives the rate that was reached. A call is timed from when it was due, so falling behind hides no wait."""
        self.seconds.clear()
        start, sent = time.perf_counter(), 0
        while (now := time.perf_counter()) < start + seconds:
            if (due := start + sent / rate) > now:
                time.sleep(due - now)
            self._send(due)
            sent += 1
        while sum(map(len, list(self.seconds.values()))) < sent:  # each has a deadline
            time.sleep(0.1)
        return sent / seconds

    def _send(self, due: float) -> Any:
        call = next(self._calls)
        future = self._stub.future(call.payload, timeout=60, metadata=call.metadata)
        future.add_done_callback(partial(self._note, call.student, due))
        return future

    def _note(self, student: Student, due: float, future: Any) -> None:
        trailers = dict(future.trailing_metadata() or ())
        if future.code() == grpc.StatusCode.OK:
            outcome = "answered"
            self.answered[student.id] += 1
        elif wire.RETRY_AFTER in trailers:
            outcome = f"refused: {trailers[wire.REASON]}"
        else:
            outcome = f"{_NO_RETRY_TIME}: {future.code().name}"
        self.seconds[outcome].append(time.perf_counter() - due)


def _call(student: Student, payload: bytes) -> Call:
    token = f"Bearer {parse(student.link).token}"
    return Call(student, payload, (("authorization", token), (wire.REQUEST_BYTES, str(len(payload)))))


def _heavy_forward(link: str) -> bytes:
    with layerlab.connect(link) as lab:
        sizes = itertools.pairwise([8, *[1024] * 6, 8])
        stack = lab.upload(lab.init([layerlab.Linear(*pair) for pair in sizes], seed=0))
    request = compute_pb2.ForwardRequest(stack_id=stack.stack_id)
    tensors.encode(np.ones((256, 8), np.float32), request.input)
    return request.SerializeToString()


def _attempt() -> bytes:
    request = check_pb2.JudgeRequest(exercise=check_pb2.Exercise(layer="gelu"))
    request.exercise.entry = "Sigmoid"  # wrong, so every known mistake is tried
    attempt(Live(Sigmoid), request.exercise, judge.draw(request.exercise, request.seed)).write(request.attempt)
    return request.SerializeToString()


def _submission(student: Student) -> bytes:
    return course_pb2.SubmitRequest(assignment_id="hw1", files=read_work([student.notebook])).SerializeToString()


def run(seconds: int) -> Iterator[str]:
    with Site() as site:
        server, students = site.serve(), site.enrol(STUDENTS)
        bystanders, others = students[:BYSTANDERS], students[BYSTANDERS:]
        forward, wrong = _heavy_forward(site.teacher), _attempt()
        receipts: Counter[str] = Counter()
        print("Before, through the SDK:\n")
        yield from _through_sdk(bystanders, 5, receipts, lambda: None)
        with channels.local_channel(str(parse(site.teacher))) as channel:
            floods = {
                "heavy Forward": Flood(channel, "ComputeService/Forward", others, lambda _: forward),
                "Judge": Flood(channel, "CheckService/Judge", others, lambda _: wrong),
                "Submit": Flood(channel, "CourseService/Submit", others, _submission),
            }
            for name, flood in floods.items():
                yield from _flooded(name, flood, server, seconds / len(floods), bystanders, receipts)
        yield from site.audit(students, receipts + floods["Submit"].answered)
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
    capacity = max(flood.capacity(callers, 1.5) for callers in (8, 32))
    memory, offered = [usage(server).mib], 0.0

    def pour() -> None:
        nonlocal offered
        time.sleep(_HEAD_START)
        with ThreadPoolExecutor(1) as pool:
            pouring = pool.submit(flood.pour, TIMES * capacity, seconds)
            for _ in range(2):
                time.sleep(seconds / 2)
                memory.append(usage(server).mib)
        offered = pouring.result()
        print(f"{name}: it takes {capacity:.0f} a second, and got {offered:.0f}.", end=" ")
        print("Memory before, midway and at the end: {:.0f}, {:.0f} and {:.0f} MiB.\n".format(*memory))
        rows = [[outcome, f"{len(times):,}", *percentiles(times)] for outcome, times in flood.seconds.items()]
        table(["Outcome", "Calls", "Median", "99th percentile", "Longest"], rows)
        print("Meanwhile, through the SDK:\n")

    yield from _through_sdk(bystanders, _HEAD_START + seconds, receipts, pour)
    if offered < 0.98 * TIMES * capacity:
        yield f"the flood of {name} reached only {offered / capacity:.1f} times what the server takes"
    for outcome, times in flood.seconds.items():
        if outcome.startswith(_NO_RETRY_TIME):
            yield f"{len(times)} × {name} {outcome}"
        elif outcome != "answered":
            for percentile, limit in QUICK_SECONDS.items():
                if np.percentile(times, percentile) > limit:
                    yield f"more than {100 - percentile} in 100 refusals of {name} took over {limit:g} s ({outcome})"
    if memory[2] - memory[1] > ALLOWED_GROWTH_MIB or max(memory) - memory[0] > ALLOWED_RISE_MIB:
        yield "in the flood of {}, memory went from {:.0f} through {:.0f} to {:.0f} MiB".format(name, *memory)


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
    yield from tally.slow_forward()
