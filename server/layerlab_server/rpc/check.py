"""The Check service: cases out, a verdict back. The learner's code never comes here."""

import grpc

from layerlab.harness.records import Attempt
from layerlab.v1 import check_pb2 as pb
from layerlab_server import judge
from layerlab_server.errors import Refusal
from layerlab_server.rpc.admission import judging

_MAX_ATTEMPT_BYTES = 64 * 2**20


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
        try:
            if (size := request.ByteSize()) > _MAX_ATTEMPT_BYTES:
                raise ValueError(f"an attempt has at most {_MAX_ATTEMPT_BYTES:,} bytes, but {size:,} arrived")
            attempt = Attempt.read(request.attempt)
        except ValueError as problem:
            raise Refusal("INVALID_ARGUMENT", "BAD_ATTEMPT", str(problem)) from None
        cases = judge.draw(request.exercise, request.seed)
        return pb.JudgeResponse(report=judge.assess(request.exercise, cases, attempt))
