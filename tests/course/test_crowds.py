import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from itertools import islice
from pathlib import Path

import grpc
import pytest
import sqlalchemy as sa

import outside
from course.campus import PATIENCE, RIGHT
from layerlab.transport import wire
from layerlab_server.course import bell
from layerlab_server.course.database import Database
from layerlab_server.errors import Refusal
from layerlab_server.rpc.admission import Admission
from servers import until


def test_a_full_queue_refuses_with_a_time_to_retry_and_admits_again_once_it_has_room():
    admission = Admission("checks", at_once=1, most=1)
    with pytest.raises(Refusal) as refusal, admission.turn():
        admission.admit()
    assert (refusal.value.reason, refusal.value.retry_after) == ("OVERLOADED", 0.5)
    admission.admit()


@pytest.mark.slow
def test_of_a_crowd_of_submissions_each_is_stored_or_told_when_to_retry(campus):
    campus.serve("--no-worker")
    teacher = campus.new_course()
    teacher.publish()
    students = teacher.enrol(*(f"s{number}" for number in range(400)))
    with ThreadPoolExecutor(len(students)) as pool:
        with campus.database.writing() as connection:  # holds up every submission
            connection.execute(sa.text("UPDATE members SET name = 'held'"))
            calls = [pool.submit(student.hand_in, RIGHT) for student in students]
            for call in islice(as_completed(calls, PATIENCE), 50):
                assert call.exception().code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        refusals = [call.exception() for call in calls if call.exception()]
    assert all(wire.RETRY_AFTER in dict(refusal.trailing_metadata()) for refusal in refusals)
    assert campus.query("SELECT count(*) FROM submissions") == [(len(students) - len(refusals),)]
    assert students[0].hand_in(RIGHT).id


@pytest.mark.slow
def test_a_worker_hears_the_bell_again_after_the_database_restarts(postgres, tmp_path):
    heard, stopping = [], threading.Event()
    with closing(Database(tmp_path, postgres.new_database())) as database, ThreadPoolExecutor(1) as pool:
        pool.submit(bell.listen, database, heard.append, stopping)
        try:
            until(lambda: bell.ring(database, "before") or "before" in heard)
            postgres.crash()
            bell.ring(database, "unheard")
            postgres.start()
            until(lambda: bell.ring(database, "after") or "after" in heard)
        finally:
            stopping.set()
    assert set(heard) == {"before", "after"}


@pytest.mark.slow
def test_no_caller_sees_a_replica_and_a_worker_die():
    outside.program("initdb")
    command = [sys.executable, "-m", "benchmarks.load", "failover", "--seconds", "10"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "150 receipts, 150 submissions stored: 0 lost, 0 wrongly scored, 0 stored twice" in done.stdout
