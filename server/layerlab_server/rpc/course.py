"""The Course service: who may call what, and in which kind of transaction. The rules are in `course`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

import sqlalchemy as sa
from grpc import ServicerContext as Context

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.course_pb2_grpc import CourseServiceServicer
from layerlab.v1.gradebook_pb2 import GRADE_STATUS_QUEUED
from layerlab_server.course import adjustments, assignments, gradebook, history, intake, roster
from layerlab_server.course.database import Database
from layerlab_server.course.dispatch import BULK, LIVE, Dispatcher
from layerlab_server.course.tokens import Caller
from layerlab_server.course.watcher import Watcher
from layerlab_server.errors import Refusal
from layerlab_server.rpc.admission import course_calls
from layerlab_server.rpc.auth import Authenticator, RateLimit

_LONGEST_WAIT = 20

Request = TypeVar("Request")
Reply = TypeVar("Reply")
Action = Callable[[sa.Connection, Caller, Request], Reply]
Queuing = Callable[[sa.Connection, Caller, Request, Dispatcher], Reply]


class Grading(Protocol):
    def require_worker(self) -> None:
        """Refuses if work that is taken now would never be graded."""

    def wake(self, queue: str) -> None:
        """Spares the workers the wait for their next poll."""


class CourseServicer(CourseServiceServicer):
    def __init__(
        self,
        database: Database,
        dispatcher: Dispatcher,
        watcher: Watcher,
        authenticator: Authenticator,
        grading: Grading,
        link: roster.Link,
    ) -> None:
        self._database, self._dispatcher, self._watcher = database, dispatcher, watcher
        self._authenticator, self._grading, self._link = authenticator, grading, link
        self._calls = RateLimit("calls", burst=200, interval=0.1)
        self._submits = RateLimit("submissions", burst=30, interval=2)

    def _member(self, context: Context) -> Caller:
        course_calls.admit()
        with course_calls.turn():
            caller = self._authenticator.member(context.invocation_metadata())
        if not caller.staff:
            self._calls.take(caller.member_id)
        return caller

    def _staff(self, context: Context) -> Caller:
        caller = self._member(context)
        if not caller.staff:
            raise Refusal("PERMISSION_DENIED", "STAFF_ONLY", "Only the course's staff may do this.")
        return caller

    @contextmanager
    def _writing(self) -> Iterator[sa.Connection]:
        with course_calls.turn(), self._database.writing() as connection:
            yield connection

    def _read(self, action: Action[Request, Reply], caller: Caller, request: Request) -> Reply:
        with course_calls.turn(), self._database.reading() as connection:
            return action(connection, caller, request)

    def _write(self, action: Action[Request, Reply], caller: Caller, request: Request) -> Reply:
        with self._writing() as connection:
            return action(connection, caller, request)

    def _queue_bulk(self, action: Queuing[Request, Reply], caller: Caller, request: Request) -> Reply:
        self._grading.require_worker()
        with self._writing() as connection:
            reply = action(connection, caller, request, self._dispatcher)
        self._grading.wake(BULK)
        return reply

    def GetCaller(self, request: pb.GetCallerRequest, context: Context) -> pb.GetCallerResponse:
        return self._read(roster.get_caller, self._member(context), request)

    def PublishAssignment(self, request: pb.PublishAssignmentRequest, context: Context) -> pb.PublishAssignmentResponse:
        return self._write(assignments.publish, self._staff(context), assignments.completed(request.assignment))

    def GetAssignment(self, request: pb.GetAssignmentRequest, context: Context) -> pb.GetAssignmentResponse:
        return self._read(gradebook.get_assignment, self._member(context), request)

    def ListAssignments(self, request: pb.ListAssignmentsRequest, context: Context) -> pb.ListAssignmentsResponse:
        return self._read(assignments.list_assignments, self._member(context), request)

    def AddMembers(self, request: pb.AddMembersRequest, context: Context) -> pb.AddMembersResponse:
        caller = self._staff(context)
        with self._writing() as connection:
            return roster.add(connection, caller, request, self._link)

    def ListMembers(self, request: pb.ListMembersRequest, context: Context) -> pb.ListMembersResponse:
        return self._read(roster.list_members, self._staff(context), request)

    def ReissueInvitation(self, request: pb.ReissueInvitationRequest, context: Context) -> pb.ReissueInvitationResponse:
        caller = self._staff(context)
        with self._writing() as connection:
            return roster.reissue(connection, caller, request, self._link)

    def DeleteMember(self, request: pb.DeleteMemberRequest, context: Context) -> pb.DeleteMemberResponse:
        reply = self._write(roster.delete, self._staff(context), request)
        self._database.forget_deleted()
        return reply

    def Submit(self, request: pb.SubmitRequest, context: Context) -> pb.SubmitResponse:
        arrived = time.time()
        caller = self._member(context)
        if not caller.staff:
            self._submits.take(caller.member_id)
        self._grading.require_worker()
        with self._writing() as connection:
            submission_id = intake.submit(connection, caller, request, arrived, self._dispatcher)
        self._grading.wake(LIVE)
        self._watcher.wait(caller.member_id, {submission_id}, _wait(request, context, _LONGEST_WAIT))
        found = self._read(gradebook.get_submission, caller, pb.GetSubmissionRequest(submission_id=str(submission_id)))
        return pb.SubmitResponse(submission=found.submission, terms=found.terms)

    def GetSubmission(self, request: pb.GetSubmissionRequest, context: Context) -> pb.GetSubmissionResponse:
        caller = self._member(context)
        reply = self._read(gradebook.get_submission, caller, request)
        queued = reply.submission.result.status == GRADE_STATUS_QUEUED
        if queued and self._watcher.wait(caller.member_id, {int(reply.submission.id)}, _wait(request, context, 0)):
            return self._read(gradebook.get_submission, caller, request)
        return reply

    def ListSubmissions(self, request: pb.ListSubmissionsRequest, context: Context) -> pb.ListSubmissionsResponse:
        return self._read(gradebook.list_submissions, self._member(context), request)

    def ImportSubmissions(self, request: pb.ImportSubmissionsRequest, context: Context) -> pb.ImportSubmissionsResponse:
        return self._queue_bulk(intake.import_works, self._staff(context), request)

    def GetGrade(self, request: pb.GetGradeRequest, context: Context) -> pb.GetGradeResponse:
        return self._read(gradebook.get_grade, self._member(context), request)

    def ListGrades(self, request: pb.ListGradesRequest, context: Context) -> pb.ListGradesResponse:
        return self._read(gradebook.list_grades, self._staff(context), request)

    def AwaitGrades(self, request: pb.AwaitGradesRequest, context: Context) -> pb.AwaitGradesResponse:
        caller = self._staff(context)
        deadline = time.monotonic() + _wait(request, context, _LONGEST_WAIT)
        while True:
            grades, queued = self._read(gradebook.ready_grades, caller, request)
            if grades or not queued or not self._watcher.wait(caller.member_id, queued, deadline - time.monotonic()):
                return pb.AwaitGradesResponse(grades=grades)

    def GrantExtension(self, request: pb.GrantExtensionRequest, context: Context) -> pb.GrantExtensionResponse:
        return self._write(adjustments.extend, self._staff(context), request)

    def SetScores(self, request: pb.SetScoresRequest, context: Context) -> pb.SetScoresResponse:
        return self._write(adjustments.set_scores, self._staff(context), request)

    def StartRegrade(self, request: pb.StartRegradeRequest, context: Context) -> pb.StartRegradeResponse:
        return self._queue_bulk(adjustments.start_regrade, self._staff(context), request)

    def GetRegrade(self, request: pb.GetRegradeRequest, context: Context) -> pb.GetRegradeResponse:
        return self._read(adjustments.get_regrade, self._staff(context), request)

    def ListEvents(self, request: pb.ListEventsRequest, context: Context) -> pb.ListEventsResponse:
        return self._read(history.list_events, self._staff(context), request)


def _wait(
    request: pb.SubmitRequest | pb.GetSubmissionRequest | pb.AwaitGradesRequest, context: Context, default: float
) -> float:
    """Ends a second before the caller's deadline, so that they still hear that their work was taken."""
    asked = request.wait.seconds + request.wait.nanos / 1e9 if request.HasField("wait") else default
    remaining = context.time_remaining()
    return min(asked, _LONGEST_WAIT, _LONGEST_WAIT if remaining is None else remaining - 1)
