"""The Check service: cases out, a verdict back. The learner's code never comes here."""

import grpc

from layerlab.harness.records import Attempt
from layerlab.transport.wire import MIB
from layerlab.v1 import check_pb2 as pb
from layerlab_server import judge
from layerlab_server.errors import invalid
from layerlab_server.rpc.admission import judging

_MAX_ATTEMPT_BYTES = 64 * MIB


class CheckServicer:
    @judging()
    def DrawCases(self, request: pb.DrawCasesRequest, context: grpc.ServicerContext) -> pb.DrawCasesResponse:
        judge.validate(request.exercise)
        reply = pb.DrawCasesResponse()
        for case in judge.draw(request.exercise, request.seed):
            case.write(reply.cases.add())
        return reply

    @judging()
    def Judge(self, request: pb.JudgeRequest, context: grpc.ServicerContext) -> pb.JudgeResponse:
        judge.validate(request.exercise)
        if (size := request.ByteSize()) > _MAX_ATTEMPT_BYTES:
            raise invalid("BAD_ATTEMPT", f"An attempt has at most {_MAX_ATTEMPT_BYTES:,} bytes, but {size:,} arrived.")
        attempt = read_attempt(request.attempt, "The attempt")
        cases = judge.draw(request.exercise, request.seed)
        return pb.JudgeResponse(report=judge.assess(request.exercise, cases, attempt))


def read_attempt(message: pb.Attempt, which: str) -> Attempt:
    try:
        return Attempt.read(message)
    except ValueError as problem:
        raise invalid("BAD_ATTEMPT", f"{which} is malformed: {problem}") from None
