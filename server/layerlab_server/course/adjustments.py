"""What staff do to grades: extensions, overrides, manual marks and regrades."""

import time
from datetime import UTC, datetime

import sqlalchemy as sa

from layerlab.v1 import course_pb2 as pb
from layerlab.v1.gradebook_pb2 import Assignment, Score
from layerlab_server.course import assignments, history, inputs, roster, rules
from layerlab_server.course.dispatch import Dispatcher
from layerlab_server.course.paging import page
from layerlab_server.course.records import Records
from layerlab_server.course.tables import assignments as assignment_table
from layerlab_server.course.tables import extensions, gradings, members, regrades, scores, submissions
from layerlab_server.course.tokens import Caller
from layerlab_server.errors import Refusal, invalid

MOST_SCORES, MOST_REGRADED = 5000, 1000


def _because(change: str, reason: str) -> str:
    return f"{change}: {reason}" if reason else change


def extend(connection: sa.Connection, caller: Caller, request: pb.GrantExtensionRequest) -> pb.GrantExtensionResponse:
    roster.lock_course(connection, caller.course_id)
    assignment = assignments.find(connection, caller, request.assignment_id)
    person, reason = roster.find(connection, caller, request.student), inputs.reason(request.reason)
    due = inputs.seconds("due_time", request.due_time) if request.HasField("due_time") else None
    new = rules.Terms(assignment.spec, due, request.extra_attempts)
    if due is not None and not new.extension:
        problem = "is not later than the assignment's" if new.deadline else "has nothing to extend: none is set"
        raise invalid("BAD_EXTENSION", f"The new due time {problem}.")
    if request.extra_attempts > assignments.MOST_ATTEMPTS:
        raise invalid("BAD_EXTENSION", f"An extension can add at most {assignments.MOST_ATTEMPTS:,} attempts.")
    records = Records(connection, assignment, [person.id])
    if new != records.terms[person.id]:
        key = {"assignment_id": assignment.id, "member_id": person.id}
        connection.execute(extensions.delete().filter_by(**key))
        connection.execute(extensions.insert().values(**key, due=due, extra_attempts=request.extra_attempts))
        when = "as usual" if due is None else f"{datetime.fromtimestamp(due, UTC):%Y-%m-%d %H:%M} UTC"
        details = [(person.id, _because(f"due {when}, {request.extra_attempts} extra attempts", reason))]
        history.record(connection, caller.course_id, caller.login, "extended", details, assignment_id=assignment.id)
    return pb.GrantExtensionResponse(terms=new.message(records.attempts_used(person.id)))


def _check_score(assignment: Assignment, given: Score) -> None:
    if not given.HasField("score"):
        return  # it may be withdrawn even from a task that has been removed
    who = inputs.quoted(given.student)
    task = next((task for task in assignment.tasks if task.id == given.task), None)
    if task is None and given.task != rules.TOTAL:
        known = ", ".join(task.id for task in assignment.tasks)
        raise invalid("NO_SUCH_TASK", f"{assignment.id} has no exercise {inputs.quoted(given.task)}. It has: {known}.")
    most = task.points if task else rules.max_score(assignment)
    if not 0 <= given.score <= most:
        rule = f"A score for {given.task or 'the total'} is from 0 to {most:g}"
        raise invalid("BAD_SCORE", f"{rule}, and {who} was given {given.score:g}. No score was changed.")
    if not given.reason.strip() and not (task and task.manual):
        raise invalid("NO_REASON", f"An override needs a reason, and the one for {who} has none.")


def set_scores(connection: sa.Connection, caller: Caller, request: pb.SetScoresRequest) -> pb.SetScoresResponse:
    inputs.at_most("scores", request.scores, MOST_SCORES)
    roster.lock_course(connection, caller.course_id)
    assignment = assignments.find(connection, caller, request.assignment_id)
    for given in request.scores:
        _check_score(assignment.spec, given)
    inputs.distinct("The score", (f"{given.student}, {given.task or 'total'}" for given in request.scores))
    people = roster.find_all(connection, caller, list(dict.fromkeys(given.student for given in request.scores)))
    query = sa.select(scores).where(
        scores.c.member_id.in_([person.id for person in people.values()]), scores.c.assignment_id == assignment.id
    )
    stored = {(row.member_id, row.task): row for row in connection.execute(query)}

    replaced, rows, details = [], [], []
    for given in request.scores:
        member_id, reason = people[given.student].id, inputs.reason(given.reason)
        old, score = stored.get((member_id, given.task)), given.score if given.HasField("score") else None
        if (old.score, old.reason) == (score, reason) if old else score is None:
            continue
        if old:
            replaced.append(old.id)
        if score is not None:
            key = {"assignment_id": assignment.id, "member_id": member_id, "task": given.task}
            rows.append({**key, "score": score, "reason": reason, "created": time.time()})
        change = "withdrawn" if score is None else f"set to {score:g}"
        before = f" (was {old.score:g})" if old else ""
        details.append((member_id, _because(f"{given.task or 'total'} {change}{before}", reason)))
    connection.execute(scores.delete().where(scores.c.id.in_(replaced)))
    if rows:
        connection.execute(scores.insert(), rows)
    history.record(connection, caller.course_id, caller.login, "scored", details, assignment_id=assignment.id)
    return pb.SetScoresResponse(changed=len(details))


def _progress(connection: sa.Connection, regrade_id: int) -> tuple[int, int]:
    """How many gradings there are, and how many are done."""
    query = sa.select(sa.func.count(), sa.func.count().filter(gradings.c.done)).where(
        gradings.c.regrade_id == regrade_id
    )
    total, done = connection.execute(query).one()
    return total, done


def start_regrade(
    connection: sa.Connection, caller: Caller, request: pb.StartRegradeRequest, dispatcher: Dispatcher
) -> pb.StartRegradeResponse:
    inputs.at_most("students", request.students, MOST_REGRADED)
    roster.lock_course(connection, caller.course_id)
    assignment = assignments.find(connection, caller, request.assignment_id)
    key = {"assignment_id": assignment.id, "request_id": inputs.request_id(request.request_id)}
    if request.request_id and (earlier := connection.scalar(sa.select(regrades.c.id).filter_by(**key))):
        return pb.StartRegradeResponse(regrade_id=str(earlier), total=_progress(connection, earlier)[0])
    query = sa.select(submissions.c.id).where(submissions.c.assignment_id == assignment.id, ~assignments.REPLACED)
    if request.students:
        people = roster.find_all(connection, caller, list(request.students))
        query = query.where(submissions.c.member_id.in_([person.id for person in people.values()]))
    ids = connection.scalars(query.order_by(submissions.c.id)).all()
    insert = regrades.insert().values(**key, actor=caller.login).returning(regrades.c.id)
    regrade_id = connection.execute(insert).scalar_one()
    dispatcher.add(connection, ids, regrade_id=regrade_id)
    details = [(None, f"regrade {regrade_id} of {len(ids)} submissions under revision {assignment.revision}")]
    history.record(connection, caller.course_id, caller.login, "regraded", details, assignment_id=assignment.id)
    return pb.StartRegradeResponse(regrade_id=str(regrade_id), total=len(ids))


def get_regrade(connection: sa.Connection, caller: Caller, request: pb.GetRegradeRequest) -> pb.GetRegradeResponse:
    regrade_id = inputs.row_id(request.regrade_id)
    owner = sa.select(assignment_table.c.course_id).join(regrades).where(regrades.c.id == regrade_id)
    if connection.scalar(owner) != caller.course_id:
        raise Refusal("NOT_FOUND", "NO_SUCH_REGRADE", f"The course has no regrade {inputs.quoted(request.regrade_id)}.")
    sibling = submissions.alias("sibling")
    number = sa.select(sa.func.count()).where(
        sibling.c.member_id == submissions.c.member_id,
        sibling.c.assignment_id == submissions.c.assignment_id,
        sibling.c.id <= submissions.c.id,
    )
    columns = gradings.c.id, gradings.c.submission_id, gradings.c.changes, members.c.login, number.label("number")
    query = sa.select(*columns).select_from(gradings.join(submissions).join(members))
    query = query.where(gradings.c.regrade_id == regrade_id, gradings.c.changes.is_not(None))
    rows, token = page(connection, query, gradings.c.id, request)
    total, done = _progress(connection, regrade_id)
    reply = pb.GetRegradeResponse(total=total, done=done, next_page_token=token)
    for row in rows:
        for change in pb.GetRegradeResponse.FromString(row.changes).changes:
            change.student, change.submission_id, change.number = row.login, str(row.submission_id), row.number
            reply.changes.append(change)
    return reply
