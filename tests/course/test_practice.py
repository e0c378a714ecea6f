import pytest

from course.campus import refused, task
from layerlab.v1.assignment_pb2 import MARK_STATUS_AWAITING_MARKS, Task
from layerlab.v1.check_pb2 import Attempt
from layerlab.v1.practice_pb2 import ScorePracticeRequest
from layerlab.v1.practice_pb2_grpc import PracticeServiceStub

pytestmark = pytest.mark.parametrize("running", ["sqlite"], indirect=True)


def score(running, tasks, attempts):
    request = ScorePracticeRequest(tasks=tasks, attempts=attempts)
    return PracticeServiceStub(running.channel).ScorePractice(request, wait_for_ready=True, timeout=120).marks


def test_an_empty_attempt_earns_no_score_and_needs_no_course(running):
    relu, essay = score(running, [task("relu", 6), Task(id="essay", points=4, manual=True)], [Attempt(), Attempt()])
    assert (relu.task, relu.max_score, relu.HasField("score")) == ("relu", 6, False)
    assert essay.status == MARK_STATUS_AWAITING_MARKS


def test_malformed_attempts_are_refused(running):
    with refused("INVALID_ARGUMENT", "0 arrived for 1"):
        score(running, [task("relu", 6)], [])
    broken = Attempt(readings=[{"observations": {"small": {"results": {"output": {"shape": [3]}}}}}])
    with refused("INVALID_ARGUMENT", "malformed"):
        score(running, [task("relu", 6)], [broken])
