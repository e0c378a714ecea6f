import grpc
import pytest

from course.campus import HALF_RIGHT, RIGHT, Person, assignment, files, from_now, refused, work
from layerlab.v1 import course_pb2
from layerlab.v1 import gradebook_pb2 as pb
from layerlab_server.course import tokens

METHODS = course_pb2.DESCRIPTOR.services_by_name["CourseService"].methods_by_name
FOR_MEMBERS = {"GetCaller", "GetAssignment", "ListAssignments", "Submit"}
FOR_THE_OWNER = {"GetSubmission", "ListSubmissions", "GetGrade"}
# These name nothing that exists, so another course's staff may make them, on their own course.
ABOUT_THE_CALLERS_COURSE = {"GetCaller", "ListAssignments", "AddMembers", "ListMembers", "ListEvents"}


def requests(submission_id, regrade_id):
    hw1, ada = {"assignment_id": "hw1"}, {"assignment_id": "hw1", "student": "ada"}
    return {
        "GetCaller": {},
        "GetAssignment": hw1,
        "ListAssignments": {},
        "AddMembers": {"members": [pb.Member(id="new")]},
        "ListMembers": {},
        "Submit": {**hw1, "files": files(RIGHT), "wait": {}},
        "GetSubmission": {"submission_id": submission_id, "with_files": True},
        "ListSubmissions": ada,
        "ImportSubmissions": {**hw1, "works": [work("ada", RIGHT)]},
        "GetGrade": ada,
        "ListGrades": hw1,
        "AwaitGrades": {**hw1, "students": ["ada"], "wait": {}},
        "GrantExtension": {**ada, "extra_attempts": 1},
        "SetScores": {**hw1, "scores": [pb.Score(student="ada", score=1, reason="why not")]},
        "StartRegrade": hw1,
        "GetRegrade": {"regrade_id": regrade_id},
        "ListEvents": ada,
        "ReissueInvitation": {"member": "ada"},
        "DeleteMember": {"member": "ada"},
        "PublishAssignment": {"assignment": assignment(title="Changed")},
    }


def expected(role, method):
    if role in ("no token", "unknown token", "revoked token"):
        return "UNAUTHENTICATED"
    if role == "other course's staff":
        return "OK" if method in ABOUT_THE_CALLERS_COURSE | {"PublishAssignment"} else "NOT_FOUND"
    if role == "other course's student" and method in FOR_MEMBERS | FOR_THE_OWNER:
        return "OK" if method in ABOUT_THE_CALLERS_COURSE else "NOT_FOUND"
    if role == "classmate" and method == "GetSubmission":
        return "NOT_FOUND"
    allowed = {"staff": METHODS, "owner": FOR_MEMBERS | FOR_THE_OWNER, "classmate": FOR_MEMBERS}
    return "OK" if method in allowed.get(role, ()) else "PERMISSION_DENIED"


def test_every_call_by_every_role(running, teacher, ada):
    classmate, revoked = teacher.enrol("bo", "cy")
    teacher.ReissueInvitation(member="cy")
    with running.database.writing() as connection:
        [compute_only] = tokens.issue(connection, [("notebook", None)])
    calls = requests(ada.submit(RIGHT).id, teacher.StartRegrade(assignment_id="hw1").regrade_id)
    assert calls.keys() == set(METHODS)
    roles = {
        "no token": Person(running.channel, None),
        "unknown token": Person(running.channel, "ll_guess"),
        "revoked token": revoked,
        "compute only": Person(running.channel, compute_only),
        "other course's student": running.new_course().enrol("ada")[0],
        "other course's staff": running.new_course(),
        "classmate": classmate,
        "owner": ada,
        "staff": teacher.enrol("assistant", role=pb.ROLE_STAFF)[0],
    }
    for role, person in roles.items():
        for method, fields in calls.items():
            try:
                reply, code = getattr(person, method)(**fields), "OK"
            except grpc.RpcError as error:
                reply, code = None, error.code().name
            assert code == expected(role, method), (role, method)
            if role == "other course's staff":
                assert '"ada"' not in str(reply), method
        if role != "staff":
            assert teacher.GetAssignment(assignment_id="hw1").revision == 1


def test_a_student_lists_only_their_own(teacher, ada):
    teacher.enrol("bo")[0].hand_in(RIGHT)
    assert not ada.ListSubmissions(assignment_id="hw1").submissions
    assert len(teacher.ListSubmissions(assignment_id="hw1").submissions) == 1


# In the order in which the levels of feedback reveal them. The last two are for staff alone.
SECRETS = ["score", "subtotal", "marks", "submission_id", "report", "parts"]
SECRETS += ["findings", "read_as", "conventions", "curves", "scores", "seed", "flags"]


def all_that_is_shown(student):
    """Every reply that a student can get about their work."""
    submitted = student.Submit(assignment_id="hw1", files=files(HALF_RIGHT))
    student.graded(submitted.submission)
    return [
        submitted,
        student.GetSubmission(submission_id=submitted.submission.id),
        student.ListSubmissions(assignment_id="hw1"),
        student.GetGrade(assignment_id="hw1"),
        student.GetAssignment(assignment_id="hw1"),
    ]


def fields_in(message):
    for field, value in message.ListFields():
        yield field.name
        if field.message_type and field.name not in ("assignment", "values", "conventions"):
            for item in value if hasattr(value, "__len__") else [value]:
                yield from fields_in(item)


@pytest.mark.parametrize(
    ("level", "shown"),
    [(pb.FEEDBACK_NONE, 0), (pb.FEEDBACK_SCORE, 4), (pb.FEEDBACK_PARTS, 6), (pb.FEEDBACK_FULL, 11)],
)
def test_held_back_feedback_leaks_through_no_call(teacher, ada, level, shown):
    teacher.publish(feedback=level, full_feedback_time=from_now(days=1))
    ada.submit(HALF_RIGHT)
    teacher.score("ada", "relu", 5, "a transposed sign")
    replies = all_that_is_shown(ada)
    present = {name for reply in replies for name in fields_in(reply)}
    assert present & set(SECRETS) == set(SECRETS[:shown])
    assert ada.result().shown == level
    assert teacher.result("ada").marks[1].report.findings


def test_feedback_is_released_at_its_time_but_not_during_an_extension(teacher, ada):
    ada.submit(HALF_RIGHT)
    teacher.publish(feedback=pb.FEEDBACK_NONE, due_time=from_now(hours=-2), full_feedback_time=from_now(hours=-1))
    assert ada.result().marks[1].report.findings
    teacher.GrantExtension(assignment_id="hw1", student="ada", due_time=from_now(hours=1))
    assert ada.result().status == pb.GRADE_STATUS_HELD_BACK
    assert ada.result().HasField("full_feedback_time")


@pytest.mark.parametrize(
    "text", ["", "0", "-1", "9" * 30, "１", "1; DROP TABLE members", "\0", "é" * 100_000], ids=range(8)
)
def test_nonsense_for_an_id_is_refused_cleanly(teacher, text):
    for method, fields in [
        ("GetSubmission", {"submission_id": text}),
        ("GetRegrade", {"regrade_id": text}),
        ("GetAssignment", {"assignment_id": text}),
        ("ReissueInvitation", {"member": text}),
    ]:
        with pytest.raises(grpc.RpcError) as caught:
            getattr(teacher, method)(**fields)
        assert caught.value.code().name in ("NOT_FOUND", "INVALID_ARGUMENT")
    with refused("INVALID_ARGUMENT", "page token"):
        teacher.ListEvents(page_token="first")
