"""Scores for practice runs, by the code that gives marks."""

import grpc

from layerlab.v1 import check_pb2
from layerlab.v1 import practice_pb2 as pb
from layerlab.v1.assignment_pb2 import Mark, Task
from layerlab_server import judge
from layerlab_server.course import marks
from layerlab_server.course.tasks import completed_tasks
from layerlab_server.errors import invalid
from layerlab_server.rpc.admission import judging
from layerlab_server.rpc.check import read_attempt


class PracticeServicer:
    @judging()
    def ScorePractice(
        self, request: pb.ScorePracticeRequest, context: grpc.ServicerContext
    ) -> pb.ScorePracticeResponse:
        tasks = completed_tasks(request.tasks)
        if len(request.attempts) != len(tasks):
            message = f"Send one attempt for each task: {len(request.attempts)} arrived for {len(tasks)}."
            raise invalid("BAD_ATTEMPT", message)
        pairs = zip(tasks, request.attempts, strict=True)
        given = [_mark(task, attempt, request.seed) for task, attempt in pairs]
        judge.relate([mark.report for mark in given if mark.HasField("report")])
        return pb.ScorePracticeResponse(marks=given)


def _mark(task: Task, message: check_pb2.Attempt, seed: int) -> Mark:
    if task.manual:
        return marks.awaiting(task)
    attempt = read_attempt(message, f"The attempt at {task.id}")
    return marks.assess(task, judge.draw(task.exercise, seed), attempt)
