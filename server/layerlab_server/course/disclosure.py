"""What a student may see. Their replies are built from what is allowed, so a new field stays hidden by default."""

import time

from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import Mark
from layerlab.v1.report_pb2 import Report
from layerlab_server.course.rules import Terms, timestamp


def level(terms: Terms) -> pb.Feedback.ValueType:
    released = terms.full_feedback is not None and time.time() >= terms.full_feedback
    return pb.FEEDBACK_FULL if released else terms.assignment.feedback


def result(whole: pb.Result, terms: Terms) -> pb.Result:
    shown = level(terms)
    seen = pb.Result(max_score=whole.max_score, shown=shown)
    if shown != pb.FEEDBACK_FULL and (release := timestamp(terms.full_feedback)):
        seen.full_feedback_time.CopyFrom(release)
    if shown == pb.FEEDBACK_NONE:
        seen.status = whole.status if whole.status == pb.GRADE_STATUS_QUEUED else pb.GRADE_STATUS_HELD_BACK
        return seen
    seen.status, seen.subtotal, seen.penalty = whole.status, whole.subtotal, whole.penalty
    if whole.HasField("score"):
        seen.score = whole.score
    if whole.HasField("late_by"):
        seen.late_by.CopyFrom(whole.late_by)
    seen.marks.extend(_mark(mark, shown) for mark in whole.marks)
    return seen


def _mark(whole: Mark, shown: pb.Feedback.ValueType) -> Mark:
    report = None
    if whole.HasField("report") and shown == pb.FEEDBACK_FULL:
        report = whole.report
    elif whole.HasField("report") and shown == pb.FEEDBACK_PARTS:
        full = whole.report
        report = Report(layer=full.layer, entry=full.entry, file=full.file, outcome=full.outcome, parts=full.parts)
    score = whole.score if whole.HasField("score") else None
    return Mark(task=whole.task, status=whole.status, score=score, max_score=whole.max_score, report=report)


def grade(whole: pb.Grade, terms: Terms) -> pb.Grade:
    seen = pb.Grade(student=whole.student, result=result(whole.result, terms), submissions=whole.submissions)
    if seen.result.shown != pb.FEEDBACK_NONE:  # which attempt is the best says something of the scores
        seen.submission_id = whole.submission_id
    if seen.result.shown == pb.FEEDBACK_FULL:
        seen.scores.extend(whole.scores)
    return seen
