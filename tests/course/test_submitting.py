from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from course.campus import HALF_RIGHT, RIGHT, UNREADABLE, WRONG, files, from_now, refused
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import MARK_STATUS_MISSING, SourceFile
from learner_code import RELU
from servers import until


def attempts_left(student):
    return student.GetAssignment(assignment_id="hw1").terms.attempts_left


def test_submit_gives_marks_and_feedback_in_the_same_call(ada):
    result = ada.Submit(assignment_id="hw1", files=files(HALF_RIGHT)).submission.result
    assert (result.status, result.score, result.max_score) == (pb.GRADE_STATUS_FINAL, 8, 10)
    assert [(mark.task, mark.score) for mark in result.marks] == [("relu", 6), ("tanh", 2)]
    assert result.marks[1].report.findings


def test_attempts_are_listed_in_pages_and_the_best_counts(teacher, ada):
    for source in (WRONG, RIGHT, HALF_RIGHT):
        ada.submit(source)
    first = ada.ListSubmissions(assignment_id="hw1", page_size=2)
    rest = ada.ListSubmissions(assignment_id="hw1", page_token=first.next_page_token)
    listed = [(each.number, each.result.score) for each in [*first.submissions, *rest.submissions]]
    assert (listed, rest.next_page_token) == ([(1, 4), (2, 10), (3, 8)], "")
    assert ada.result().score == 10
    teacher.publish(counting=pb.COUNTING_LAST)
    assert ada.result().score == 8


def test_a_missing_exercise_leaves_the_total_open(ada):
    result = ada.submit(RELU).result
    assert (result.status, result.subtotal) == (pb.GRADE_STATUS_INCOMPLETE, 6)
    assert result.marks[1].status == MARK_STATUS_MISSING
    assert not result.HasField("score")


def test_a_retried_submit_counts_once(teacher, ada):
    teacher.publish(max_attempts=1)
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: ada.hand_in(RIGHT, request_id="once").id, range(6)))
    assert len(ids) == len(ada.ListSubmissions(assignment_id="hw1").submissions) == 1
    with refused("INVALID_ARGUMENT", "other files"):
        ada.hand_in(WRONG, request_id="once")


def test_the_attempt_limit_holds_when_submits_race(teacher, ada):
    teacher.publish(max_attempts=3)

    def race(_):
        try:
            return ada.hand_in(RIGHT) and "OK"
        except grpc.RpcError as error:
            return error.code().name

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(race, range(12))) == ["FAILED_PRECONDITION"] * 9 + ["OK"] * 3
    teacher.GrantExtension(assignment_id="hw1", student="ada", extra_attempts=1)
    assert attempts_left(ada) == 1


def test_unreadable_work_uses_no_attempt_and_displaces_no_grade(teacher, ada):
    teacher.publish(max_attempts=2, counting=pb.COUNTING_LAST)
    ada.submit(WRONG)
    assert ada.submit(UNREADABLE).result.status == pb.GRADE_STATUS_NEEDS_REVIEW
    assert (attempts_left(ada), ada.result().score) == (1, 4)


def test_our_failure_uses_no_attempt_and_a_regrade_mends_it(teacher, ada, switch):
    teacher.publish(max_attempts=1)
    assert ada.submit(f"{RIGHT}# fail while {switch} exists").result.status == pb.GRADE_STATUS_NEEDS_REVIEW
    assert (switch.read_text(), attempts_left(ada)) == ("xxx", 1)
    switch.unlink()
    teacher.regrade()
    assert ada.result().score == 10


def test_lateness_the_cutoff_and_an_extension(teacher, ada):
    teacher.publish(due_time=from_now(hours=-30), late_penalty=0.1)
    assert (ada.submit(RIGHT).result.penalty, ada.result().score) == (0.2, 8)
    teacher.publish(due_time=from_now(hours=-30), late_penalty=0.1, cutoff_time=from_now(hours=-1))
    with refused("FAILED_PRECONDITION", "closed at"):
        ada.hand_in(RIGHT)
    with refused("INVALID_ARGUMENT", "not later"):
        teacher.GrantExtension(assignment_id="hw1", student="ada", due_time=from_now(days=-9))
    teacher.GrantExtension(assignment_id="hw1", student="ada", due_time=from_now(hours=1), reason="ill")
    assert ada.result().score == 10
    assert ada.submit(WRONG).result.penalty == 0


def test_lateness_is_set_when_the_work_is_taken_not_when_it_is_graded(teacher, ada, switch):
    submission = ada.hand_in(f"{RIGHT}# hang while {switch} exists")
    due = submission.create_time
    teacher.publish(due_time={"seconds": due.seconds, "nanos": due.nanos}, late_penalty=1)
    assert not ada.result().HasField("score")
    switch.unlink()
    assert ada.graded(submission).result.score == 10


def test_one_student_cannot_crowd_out_the_rest(teacher, ada, switch):
    [bo] = teacher.enrol("bo")
    for _ in range(20):
        ada.hand_in(f"{RIGHT}# hang while {switch} exists")
    with refused("RESOURCE_EXHAUSTED", "still waiting"):
        ada.hand_in(RIGHT)
    until(switch.read_text)
    assert bo.submit(RIGHT).result.score == 10
    assert switch.read_text() == "x"
    teacher.DeleteMember(member="ada")


def test_a_flood_of_submits_is_refused_for_that_student_alone(teacher, ada):
    [bo] = teacher.enrol("bo")

    def limited():
        with pytest.raises(grpc.RpcError) as caught:
            ada.Submit(assignment_id="hw1")
        return "Too many submissions" in caught.value.details()

    with ThreadPoolExecutor(4) as pool:
        until(lambda: any(list(pool.map(lambda _: limited(), range(32)))))
    assert bo.submit(RIGHT).result.score == 10


@pytest.mark.parametrize(
    ("sent", "saying"),
    [
        ([], "at least one file"),
        ([SourceFile(path="../up.py")], "must be relative"),
        ([SourceFile(path="/etc/a.py")], "must be relative"),
        ([SourceFile(path="a\0.py")], "control character"),
        ([SourceFile(path="a.py")] * 2, "given 2 times"),
        ([SourceFile(path=f"{i}.py") for i in range(201)], "At most 200"),
        ([SourceFile(path="a.py", content=bytes(9 << 20))], "8 MiB"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused_and_use_no_attempt(ada, sent, saying):
    with refused("INVALID_ARGUMENT", saying):
        ada.Submit(assignment_id="hw1", files=sent)
    assert not ada.ListSubmissions(assignment_id="hw1").submissions


def test_a_wrong_assignment_id_lists_the_right_ones(ada):
    with refused("NOT_FOUND", "It has: hw1"):
        ada.Submit(assignment_id="hw01", files=files(RIGHT))
