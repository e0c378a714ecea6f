"""The Course service's calls, with paging, waiting and request ids taken care of."""

import os
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import Message

from layerlab import assignment as assignment_file
from layerlab.course.scorecard import Scorecard
from layerlab.course.work import read_work
from layerlab.errors import Error, Timeout, Unavailable
from layerlab.lms.marks import read_marks
from layerlab.lms.people import Person
from layerlab.lms.roster import read_roster
from layerlab.times import moment
from layerlab.transport.connection import Connection
from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import (
    GRADE_STATUS_QUEUED,
    ROLE_STAFF,
    Assignment,
    Event,
    Grade,
    Member,
    Score,
    Submission,
    Terms,
)

Reply = TypeVar("Reply", bound=Message)
StrPath = str | os.PathLike[str]

_LONGEST_WAIT = 20  # seconds that the server holds one call
_LONGEST_PAUSE = 5


class Course:
    """The token says which course this is. A student may read assignments and their own work, and submit."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def caller(self) -> pb.GetCallerResponse:
        return self._call(pb.GetCallerRequest(), pb.GetCallerResponse)

    # Assignments

    def publish(self, assignment: StrPath | Assignment) -> pb.PublishAssignmentResponse:
        """Create an assignment, or revise the one with its id."""
        if not isinstance(assignment, Assignment):
            assignment = assignment_file.load(assignment)
        return self._call(pb.PublishAssignmentRequest(assignment=assignment), pb.PublishAssignmentResponse)

    def assignment(self, assignment_id: str) -> pb.GetAssignmentResponse:
        return self._call(pb.GetAssignmentRequest(assignment_id=assignment_id), pb.GetAssignmentResponse)

    def assignments(self) -> list[Assignment]:
        return list(self._paged(pb.ListAssignmentsRequest(), pb.ListAssignmentsResponse, "assignments"))

    # People

    def enroll(self, roster: StrPath | Iterable[Member]) -> list[pb.Invitation]:
        """Add the people of a roster. Those who never had a link get one, which cannot be shown again."""
        if isinstance(roster, str | os.PathLike):
            roster = [Member(id=one.id, name=one.name, email=one.email) for one in read_roster(Path(roster))]
        request = pb.AddMembersRequest(members=roster, request_id=uuid.uuid4().hex)
        return list(self._call(request, pb.AddMembersResponse).invitations)

    def add_staff(self, member_id: str, *, name: str = "", email: str = "") -> pb.Invitation:
        invitations = self.enroll([Member(id=member_id, name=name, email=email, role=ROLE_STAFF)])
        if not invitations:
            raise Error(f"{member_id!r} is on the staff already; reissue their link if it is lost.", reason="ON_STAFF")
        return invitations[0]

    def members(self) -> list[Member]:
        return list(self._paged(pb.ListMembersRequest(), pb.ListMembersResponse, "members"))

    def reissue(self, member_id: str) -> pb.Invitation:
        """A new link, in place of the member's earlier ones."""
        return self._call(pb.ReissueInvitationRequest(member=member_id), pb.ReissueInvitationResponse).invitation

    def delete(self, member_id: str) -> int:
        """Delete a member and all their data for good. Returns how many submissions they had."""
        request = pb.DeleteMemberRequest(member=member_id, request_id=uuid.uuid4().hex)
        return self._call(request, pb.DeleteMemberResponse).submissions

    # Work

    def submit(self, assignment_id: str, *paths: StrPath, timeout: float = 120) -> Scorecard:
        """Once the server has taken the work, this returns: if the marks are late, with a card that says so."""
        deadline = time.monotonic() + timeout
        request = pb.SubmitRequest(assignment_id=assignment_id, files=read_work(paths), request_id=uuid.uuid4().hex)
        request.wait.FromTimedelta(_wait_until(deadline))
        try:
            reply: pb.SubmitResponse | pb.GetSubmissionResponse = self._call(request, pb.SubmitResponse)
        except (Timeout, Unavailable) as fault:
            advice = "If the server took the work before that, it is among your attempts: look before submitting again."
            raise type(fault)(f"{fault} {advice}", fault.reason, code=fault.code) from None
        pause = 0.1
        while reply.submission.result.status == GRADE_STATUS_QUEUED and (left := deadline - time.monotonic()) > 0:
            # A crowded server answers without waiting, and a class that kept asking would hold up its own marks.
            time.sleep(pause := min(2 * pause, _LONGEST_PAUSE, left))
            again = pb.GetSubmissionRequest(submission_id=reply.submission.id)
            again.wait.FromTimedelta(_wait_until(deadline))
            try:
                reply = self._call(again, pb.GetSubmissionResponse)
            except Error:
                break  # an error here would have the student submit again, and spend a second attempt
        return Scorecard.of_submission(reply.submission, reply.terms, sent=request.files)

    def attempts(self, assignment_id: str, student: str = "") -> list[Scorecard]:
        """Oldest first, without feedback. With no `student`, staff get everyone's."""
        return [Scorecard.of_submission(submission) for submission in self._submissions(assignment_id, student)]

    def attempt(self, assignment_id: str, number: int, student: str = "") -> Scorecard:
        """One attempt with its feedback. With no `student`, your own."""
        made = {one.number: one.id for one in self._submissions(assignment_id, student or self.caller().member.id)}
        if number not in made:
            raise Error(f"There is no attempt {number}; {len(made)} were made.", reason="NO_ATTEMPT")
        reply = self._call(pb.GetSubmissionRequest(submission_id=made[number]), pb.GetSubmissionResponse)
        return Scorecard.of_submission(reply.submission, reply.terms)

    def files(self, submission_id: str) -> dict[str, bytes]:
        """What was handed in, by path. A scorecard's `id` names its submission."""
        request = pb.GetSubmissionRequest(submission_id=submission_id, with_files=True)
        return {file.path: file.content for file in self._call(request, pb.GetSubmissionResponse).submission.files}

    def has_submissions(self, assignment_id: str) -> bool:
        """Whether anyone has submitted for themselves, as against having their work imported."""
        return any(not submission.imported for submission in self._submissions(assignment_id))

    def import_work(self, assignment_id: str, works: Iterable[pb.ImportedWork]) -> list[str]:
        """Queue a batch of work that was handed in elsewhere. Returns the students whose work was graded already."""
        request = pb.ImportSubmissionsRequest(assignment_id=assignment_id, works=works)
        return list(self._call(request, pb.ImportSubmissionsResponse).unchanged)

    # Grades

    def await_grades(self, assignment_id: str, students: Iterable[str]) -> list[Grade]:
        """The grades of those with nothing queued, as soon as there is one. Empty if the server's wait runs out."""
        request = pb.AwaitGradesRequest(assignment_id=assignment_id, students=students)
        return list(self._call(request, pb.AwaitGradesResponse).grades)

    def grade(self, assignment_id: str, student: str = "") -> Scorecard:
        """The attempt that counts, with overrides and manual marks. With no `student`, your own."""
        reply = self._call(pb.GetGradeRequest(assignment_id=assignment_id, student=student), pb.GetGradeResponse)
        return Scorecard.of_grade(reply.grade, reply.terms)

    def grades(self, assignment_id: str, *, with_reports: bool = False) -> Iterator[Grade]:
        request = pb.ListGradesRequest(assignment_id=assignment_id, with_reports=with_reports)
        return self._paged(request, pb.ListGradesResponse, "grades")

    def extend(
        self,
        assignment_id: str,
        student: str,
        due: datetime | str | None = None,
        *,
        attempts: int = 0,
        reason: str = "",
    ) -> Terms:
        """Give a student a due time of their own, extra attempts or both, in place of any earlier extension."""
        request = pb.GrantExtensionRequest(
            assignment_id=assignment_id, student=student, extra_attempts=attempts, reason=reason
        )
        if due is not None:
            try:
                request.due_time.FromDatetime(moment(due))
            except ValueError as fault:
                raise Error(str(fault), reason="BAD_TIME") from None
        return self._call(request, pb.GrantExtensionResponse).terms

    def override(
        self, assignment_id: str, student: str, score: float | None, *, reason: str = "", exercise: str = ""
    ) -> None:
        """Set one exercise's score, or with no `exercise` the total. A score of None withdraws the override."""
        self.set_scores(assignment_id, [Score(student=student, task=exercise, score=score, reason=reason)])

    def import_marks(self, assignment_id: str, table: StrPath) -> int:
        """Set the marks in a CSV or workbook; an empty cell changes nothing. Returns how many changed."""
        students = [Person(one.id, one.name, one.email) for one in self.members() if one.role != ROLE_STAFF]
        scores = read_marks(Path(table), self.assignment(assignment_id).assignment.tasks, students)
        return self.set_scores(assignment_id, [score for score in scores if score.HasField("score")])

    def set_scores(self, assignment_id: str, scores: Iterable[Score]) -> int:
        """Set manual marks and overrides, all or none. Returns how many changed."""
        return self._call(pb.SetScoresRequest(assignment_id=assignment_id, scores=scores), pb.SetScoresResponse).changed

    def regrade(
        self, assignment_id: str, *students: str, progress: Callable[[int, int], object] = lambda done, total: None
    ) -> list[pb.Change]:
        """Grade the students' work again, or everyone's, and return what changed."""
        start = pb.StartRegradeRequest(assignment_id=assignment_id, students=students, request_id=uuid.uuid4().hex)
        request = pb.GetRegradeRequest(regrade_id=self._call(start, pb.StartRegradeResponse).regrade_id, page_size=1)
        while True:
            state = self._call(request, pb.GetRegradeResponse)
            progress(state.done, state.total)
            if state.done >= state.total:
                request.ClearField("page_size")
                return list(self._paged(request, pb.GetRegradeResponse, "changes"))
            time.sleep(0.25)

    def export(
        self,
        assignment_id: str,
        out: StrPath,
        *,
        sheet: StrPath | None = None,
        column: str | None = None,
        scale: bool = False,
        missing_as_zero: bool = False,
    ) -> str:
        """Write what `layerlab grade` writes, with the LMS's `sheet` filled in. Returns a summary."""
        from layerlab.grading.results import Results
        from layerlab.lms.systems import read_sheet

        assignment = self.assignment(assignment_id).assignment
        lms_sheet = read_sheet(Path(sheet), assignment, column, scale) if sheet else None
        results = Results(Path(out), assignment, lms_sheet, missing_as_zero)
        with results.alone():
            for grade in self.grades(assignment_id, with_reports=True):
                results.add(grade)
            return results.finish(f"`layerlab course marks {assignment_id}`")

    def history(self, assignment_id: str = "", student: str = "") -> list[Event]:
        request = pb.ListEventsRequest(assignment_id=assignment_id, student=student)
        return list(self._paged(request, pb.ListEventsResponse, "events"))

    def _submissions(self, assignment_id: str, student: str = "") -> Iterator[Submission]:
        request = pb.ListSubmissionsRequest(assignment_id=assignment_id, student=student)
        return self._paged(request, pb.ListSubmissionsResponse, "submissions")

    def _call(self, request: Message, reply: type[Reply]) -> Reply:
        method = request.DESCRIPTOR.name.removesuffix("Request")
        # A short deadline of the connection's would end a call that is only waiting for marks.
        timeout = 3 * _LONGEST_WAIT if "wait" in request.DESCRIPTOR.fields_by_name else None
        return self._connection.call(f"layerlab.v1.CourseService/{method}", request, reply, timeout)

    def _paged(self, request: Any, reply: type[Any], field: str) -> Iterator[Any]:
        while True:
            page = self._call(request, reply)
            yield from getattr(page, field)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _wait_until(deadline: float) -> timedelta:
    return timedelta(seconds=min(max(deadline - time.monotonic(), 0), _LONGEST_WAIT))
