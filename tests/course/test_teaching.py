import math
import uuid

import pytest

from course.campus import HALF_RIGHT, RIGHT, WRONG, Person, assignment, from_now, refused, task, work
from layerlab.harness.wording import say
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import Task
from layerlab.v1.course_pb2 import ImportedWork
from servers import until

REVISED = [task("relu", 6), task("tanh", 8)]


def history(teacher, **filters):
    return [(event.action, event.detail) for event in teacher.ListEvents(**filters).events]


def test_publishing_again_changes_nothing(teacher):
    published = teacher.publish()
    assert published.revision == teacher.PublishAssignment(assignment=published.assignment).revision == 1
    assert [(each.id, each.exercise.for_marks) for each in published.assignment.tasks] == [
        ("relu", True),
        ("tanh", True),
    ]
    assert teacher.publish(max_attempts=2).revision == 2
    assert history(teacher)[-1] == ("published", "revision 2 changes max_attempts")


@pytest.mark.parametrize(
    ("spec", "saying"),
    [
        (pb.Assignment(id="hw 1", tasks=REVISED), "id is"),
        (pb.Assignment(id="hw1"), "at least one exercise"),
        (assignment([task("relu", 1), task("relu", 2)]), "given 2 times"),
        (assignment([task("relu", math.nan)]), "points"),
        (assignment([task("rellu", 1)]), "rellu"),
        (assignment([Task(manual=True)]), "must not be empty"),
        (assignment(late_penalty=10), "fraction"),
        (assignment(due_time={"seconds": 9}, cutoff_time={"seconds": 8}), "before the due time"),
        (assignment(due_time={"seconds": 2**62}), "between the years"),
    ],
    ids=range(9),
)
def test_a_bad_assignment_is_refused(teacher, spec, saying):
    with refused("INVALID_ARGUMENT", saying):
        teacher.PublishAssignment(assignment=spec)


def test_a_roster_can_be_imported_again_without_breaking_links(teacher, ada):
    roster = [pb.Member(id="ada", name="Ada L"), pb.Member(id="李雷")]
    [lost] = teacher.AddMembers(members=roster, request_id="r1").invitations
    [again] = teacher.AddMembers(members=roster, request_id="r1").invitations
    assert not teacher.AddMembers(members=roster, request_id="r2").invitations
    assert again.token in again.link
    assert Person(teacher.channel, again.token).GetCaller().member.id == "李雷"
    assert ada.GetCaller().member.name == "Ada L"
    with refused("UNAUTHENTICATED"):
        Person(teacher.channel, lost.token).GetCaller()
    with refused("ALREADY_EXISTS", "as a student"):
        teacher.enrol("ada", role=pb.ROLE_STAFF)


def test_the_gradebook_has_every_student_and_no_staff(teacher):
    teacher.enrol("c", "a", "b")
    teacher.submit(RIGHT)
    first = teacher.ListGrades(assignment_id="hw1", page_size=2)
    grades = [*first.grades, *teacher.ListGrades(assignment_id="hw1", page_token=first.next_page_token).grades]
    assert [grade.student.id for grade in grades] == ["a", "b", "c"]
    assert all(g.result.status == pb.GRADE_STATUS_MISSING and not g.result.HasField("score") for g in grades)


def test_a_regrade_shows_what_changed_and_keeps_overrides_and_seeds(teacher, ada):
    first = ada.submit(HALF_RIGHT)
    seed = teacher.graded(first).seed
    teacher.score("ada", "relu", 5)
    assert teacher.publish(REVISED).outdated == 1
    assert teacher.result("ada").status == pb.GRADE_STATUS_OUTDATED
    assert not teacher.result("ada").HasField("score")

    [change] = teacher.regrade(request_id="r").changes
    assert (change.student, change.number, change.before.score, change.after.score) == ("ada", 1, 2, 4)
    assert (teacher.result("ada").score, teacher.graded(first).seed) == (9, seed)
    assert history(teacher, student="ada")[-1] == ("regraded", f"submission {first.id}, tanh: 2/4 became 4/8")
    assert teacher.regrade(request_id="r").changes == [change]
    assert not teacher.regrade().changes


def test_a_regrade_that_we_fail_changes_no_grade(teacher, ada, switch):
    switch.unlink()
    ada.submit(f"{HALF_RIGHT}# fail while {switch} exists")
    switch.touch()
    assert not teacher.regrade().changes
    result = teacher.result("ada")
    assert result.score == 8
    assert result.marks[1].report.findings
    assert "earlier mark stands" in result.marks[1].flags[0]


def test_work_in_progress_is_graded_under_the_revised_tasks(teacher, ada, switch):
    submission = ada.hand_in(f"{RIGHT}# hang while {switch} exists")
    until(switch.read_text)
    teacher.publish(REVISED)
    switch.unlink()
    assert ada.graded(submission).result.score == 14


def test_a_total_waits_for_manual_marks(teacher, ada):
    teacher.publish([task("relu", 6), Task(id="essay", points=4, manual=True)])
    ada.submit(RIGHT)
    waiting = ada.result()
    assert (waiting.status, waiting.subtotal, waiting.HasField("score")) == (pb.GRADE_STATUS_AWAITING_MARKS, 6, False)
    assert [teacher.score("ada", "essay", 0, reason="").changed for _ in range(2)] == [1, 0]
    assert (ada.result().status, ada.result().score) == (pb.GRADE_STATUS_FINAL, 6)
    teacher.score("ada", "essay", None, reason="wrong student")
    assert ada.result() == waiting
    assert history(teacher, student="ada")[-1] == ("scored", "essay withdrawn (was 0): wrong student")


@pytest.mark.parametrize(
    ("bad", "code", "saying"),
    [
        (pb.Score(student="ada", task="relu", score=1), "INVALID_ARGUMENT", "needs a reason"),
        (pb.Score(student="ada", task="relu", score=7, reason="r"), "INVALID_ARGUMENT", "from 0 to 6"),
        (pb.Score(student="ada", score=math.nan, reason="r"), "INVALID_ARGUMENT", "from 0 to 10"),
        (pb.Score(student="ada", task="gelu", score=1, reason="r"), "INVALID_ARGUMENT", "It has: relu, tanh"),
        (pb.Score(student="eve", score=1, reason="r"), "NOT_FOUND", "'eve'"),
    ],
    ids=range(5),
)
def test_one_bad_score_refuses_them_all(teacher, ada, bad, code, saying):
    with refused(code, saying):
        teacher.SetScores(assignment_id="hw1", scores=[pb.Score(student="ada", task="tanh", score=1, reason="r"), bad])
    assert not ada.GetGrade(assignment_id="hw1").grade.scores


def test_deleting_a_student_leaves_nothing_of_them(running, teacher):
    name = uuid.uuid4().hex
    [student] = teacher.enrol(name)
    submission = student.submit(f"{RIGHT}# by {name}")
    assert (
        name in teacher.GetSubmission(submission_id=submission.id, with_files=True).submission.files[0].content.decode()
    )
    teacher.score(name, "relu", 1, f"{name} copied it")
    assert teacher.DeleteMember(member=name, request_id="d").submissions == 1
    teacher.DeleteMember(member=name, request_id="d")
    with refused("UNAUTHENTICATED"):
        student.GetCaller()
    with refused("NOT_FOUND"):
        teacher.GetSubmission(submission_id=submission.id)
    assert [action for action, _ in history(teacher)] == ["published", "deleted"]
    assert not running.stored(name)
    with refused("FAILED_PRECONDITION", "yourself"):
        teacher.DeleteMember(member="teacher")


def test_an_import_is_graded_again_only_where_something_changed(running, teacher):
    def gradings():
        return running.query("SELECT count(*) FROM gradings")[0][0]

    def scores():
        return {name: result.score for name, result in teacher.grades("a", "b").items()}

    assert not teacher.import_class(work("a", RIGHT), work("b", HALF_RIGHT)).unchanged
    assert scores() == {"a": 10, "b": 8}
    before = gradings()
    assert teacher.import_class(work("a", WRONG), work("b", HALF_RIGHT)).unchanged == ["b"]
    teacher.import_class(work("a", WRONG))
    assert (scores(), gradings() - before) == ({"a": 4, "b": 8}, 1)
    assert teacher.publish(REVISED).outdated == 2
    assert not teacher.import_class(work("a", WRONG), work("b", HALF_RIGHT)).unchanged
    assert (scores(), gradings() - before) == ({"a": 8, "b": 10}, 3)


def test_importing_again_retries_what_the_grader_failed_on(teacher, switch):
    unlucky = work("a", f"{RIGHT}# fail while {switch} exists")
    teacher.import_class(unlucky)
    assert teacher.grades("a")["a"].status == pb.GRADE_STATUS_NEEDS_REVIEW
    switch.unlink()
    teacher.import_class(unlucky)
    assert teacher.grades("a")["a"].score == 10


def test_an_import_takes_lateness_from_the_lms_alone(teacher):
    teacher.publish(due_time=from_now(days=-9), cutoff_time=from_now(days=-5), late_penalty=0.1, max_attempts=1)
    teacher.import_class(work("a", RIGHT), work("b", RIGHT, late=True), work("c", RIGHT, late_by={"seconds": 60}))
    a, b, c = map(teacher.grades("a", "b", "c").get, "abc")
    assert (a.score, b.score, c.score) == (10, 10, 9)
    assert "gives no time" in b.flags[0]
    assert teacher.import_class(work("c", RIGHT)).unchanged == ["c"]
    assert teacher.result("c").score == 10


def test_empty_and_unreadable_imports_are_not_zeros(teacher):
    broken = ImportedWork(student={"id": "b"}, unreadable=[say("The archive is damaged.")])
    teacher.import_class(ImportedWork(student={"id": "a"}), broken)
    a, b = map(teacher.grades("a", "b").get, "ab")
    assert (a.status, b.status) == (pb.GRADE_STATUS_MISSING, pb.GRADE_STATUS_NEEDS_REVIEW)
    assert b.marks[0].report.findings[0].sentences == broken.unreadable


def test_work_that_was_trimmed_to_the_limit_is_taken_with_the_reason(teacher):
    teacher.import_class(work("a", bytes(8 << 20), unreadable=[say("data.py was left out.")]))
    assert teacher.grades("a")["a"].status == pb.GRADE_STATUS_NEEDS_REVIEW


def test_a_slow_submission_does_not_hold_back_its_batch(teacher, switch):
    teacher.import_class(work("slow", f"{RIGHT}# hang while {switch} exists"), work("a", RIGHT))
    assert teacher.grades("a")["a"].score == 10
    assert teacher.result("slow").status == pb.GRADE_STATUS_QUEUED
