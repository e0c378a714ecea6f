"""Nothing that the server has acknowledged is lost, whatever happens to its processes or its disk."""

import itertools
import random
import signal
import subprocess
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import grpc
import pytest

import outside
from course.campus import (
    DATABASES,
    FRAGILE_COMMAND,
    HALF_RIGHT,
    RIGHT,
    WRONG,
    Campus,
    Person,
    files,
    refused,
    work,
)
from layerlab.v1 import gradebook_pb2 as pb
from servers import until

pytestmark = pytest.mark.slow

SOURCES = [RIGHT, HALF_RIGHT, WRONG]


def course_on(campus):
    teacher = campus.new_course()
    teacher.publish()
    return teacher


def insisting(call):
    """Repeats a call while the server or its database is away, as the SDK does."""

    def answered():
        try:
            return [call()]
        except grpc.RpcError as error:
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise

    return until(answered)[0]


def outcome(result):
    return result.status, result.score, [(mark.task, mark.status, mark.score) for mark in result.marks]


def test_killing_everything_at_random_loses_and_doubles_nothing(campus, request):
    starters = [campus.serve, campus.work, campus.work]
    processes = [start() for start in starters]
    teacher = course_on(campus)
    undisturbed = [outcome(teacher.submit(source).result) for source in SOURCES]
    assert [score for _, score, _ in undisturbed] == [10, 8, 4]
    teacher.publish(max_attempts=6)
    students = teacher.enrol(*(f"s{number}" for number in range(50)))
    acknowledged = {}

    def client(number):
        for attempt in range(6):
            kind = (number + attempt) % len(SOURCES)
            fields = {"assignment_id": "hw1", "files": files(SOURCES[kind]), "request_id": str(attempt)}
            reply = insisting(lambda fields=fields: students[number].Submit(**fields, wait={"seconds": 1}))
            acknowledged[reply.submission.id] = undisturbed[kind]

    dice = random.Random(5)
    victims = [0, 0, 1, 2, 1, 2, *(["database"] if campus.url else [0])]
    dice.shuffle(victims)
    with ThreadPoolExecutor(50) as pool:
        clients = pool.map(client, range(50))
        # Blows fall by progress and not by the clock, so that each lands mid-run on any machine.
        for progress, victim in zip(sorted(dice.sample(range(10, 240), len(victims))), victims, strict=True):
            until(lambda progress=progress: len(acknowledged) >= progress)
            if victim == "database":
                request.getfixturevalue("postgres").crash()
                request.getfixturevalue("postgres").start()
                campus.database.close()
            else:
                processes[victim].kill()
            for index, process in enumerate(processes):  # as a supervisor would; none can start without the database
                if index == victim or process.poll() is not None:
                    process.wait()
                    processes[index] = starters[index]()
        list(clients)

    insisting(lambda: teacher.grades(*(f"s{number}" for number in range(50))))
    listed = insisting(lambda: teacher.ListSubmissions(assignment_id="hw1", page_size=1000)).submissions
    assert len(acknowledged) == 300
    assert {each.id: outcome(each.result) for each in listed if each.student != "teacher"} == acknowledged
    assert campus.query("SELECT count(*), count(DISTINCT submission_id) FROM gradings WHERE done") == [(303, 303)]


def test_a_silent_workers_job_is_taken_over(campus, switch):
    campus.serve("--no-worker")
    first, teacher = campus.work(command=FRAGILE_COMMAND), course_on(campus)
    submission = teacher.hand_in(f"{RIGHT}# hang while {switch} exists")
    until(switch.read_text)
    campus.work()
    until(lambda: len(campus.query("SELECT * FROM workers")) == 2)
    assert campus.run("worker", "--probe").returncode == 0
    with campus.database.writing():  # on SQLite, a process that froze while it wrote would stop all others
        first.send_signal(signal.SIGSTOP)
    silent_since = time.monotonic()
    assert teacher.graded(submission).result.score == 10
    assert time.monotonic() - silent_since < 30

    switch.unlink()
    first.send_signal(signal.SIGCONT)  # if it wakes and finishes too, that changes nothing
    first.terminate()
    first.wait()
    assert campus.query("SELECT count(*) FROM gradings") == [(1,)]
    assert teacher.graded(submission).result.score == 10


def test_a_submission_that_kills_its_worker_costs_only_itself(campus, switch):
    campus.serve("--no-worker")
    teacher, names = course_on(campus), [f"s{number}" for number in range(9)]
    works = [work(name, RIGHT) for name in names]
    works.insert(4, work("poison", f"{RIGHT}# kill while {switch} exists"))
    teacher.import_class(*works)
    for _ in range(4):
        assert campus.work(command=FRAGILE_COMMAND).wait(120) == -signal.SIGKILL
        with campus.database.writing() as connection:  # rather than wait out its silence each time
            connection.exec_driver_sql("DELETE FROM workers")
    campus.work(command=FRAGILE_COMMAND)
    results = teacher.grades("poison", *names)
    assert results.pop("poison").status == pb.GRADE_STATUS_NEEDS_REVIEW
    assert [result.score for result in results.values()] == [10] * 9
    assert switch.read_text() == "xxxx"


def test_a_worker_that_is_asked_to_stop_hands_its_jobs_back_unblamed(campus, switch):
    campus.serve("--no-worker")
    teacher, worker = course_on(campus), campus.work(command=FRAGILE_COMMAND)
    submission = teacher.hand_in(f"{RIGHT}# hang while {switch} exists")
    until(switch.read_text)
    worker.terminate()
    until(lambda: not campus.query("SELECT * FROM workers"))
    assert campus.query("SELECT starts FROM gradings") == [(0,)]
    switch.unlink()
    assert worker.wait(120) == 0
    assert campus.run("worker", "--probe").returncode == 1
    campus.work()
    assert teacher.graded(submission).result.score == 10


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:  # not under pytest's own, which PostgreSQL's user cannot enter
        mount = [outside.program("mount"), "-t", "tmpfs", "-o", "size=24m,mode=755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            outside.lacking("this user may not mount a small disk")
        try:
            (Path(folder) / "data").mkdir()
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=DATABASES)
def cramped(request, tmp_path, small_disk):
    if request.param == "sqlite":
        with Campus(tmp_path, data_dir=small_disk / "data") as campus:
            yield campus
        return
    postgres = request.getfixturevalue("postgres")
    with Campus(tmp_path, postgres.new_database(small_disk / "data")) as campus:
        yield campus
    postgres.drop_database(campus.url)


def test_a_full_disk_is_refused_clearly_and_harms_nothing(cramped, small_disk, switch):
    cramped.serve(command=FRAGILE_COMMAND)
    teacher = course_on(cramped)
    teacher.publish(max_attempts=3)
    [ada] = teacher.enrol("ada")
    ada.submit(WRONG)
    under_way = ada.hand_in(f"{HALF_RIGHT}# hang while {switch} exists")
    until(switch.read_text)
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(24 << 20))
    with refused("RESOURCE_EXHAUSTED", "disk is full"):
        ada.hand_in(f"{RIGHT}# {random.Random(0).randbytes(3 << 20).hex()}")
    switch.unlink()
    assert [each.number for each in ada.ListSubmissions(assignment_id="hw1").submissions] == [1, 2]

    (small_disk / "filler").unlink()
    assert ada.graded(under_way).result.score == 8
    assert ada.submit(RIGHT).result.score == 10
    assert cramped.url or cramped.query("PRAGMA integrity_check") == [("ok",)]


def test_a_backup_taken_under_load_restores_to_the_same_gradebook(campus, request, tmp_path):
    campus.serve()
    teacher, stop, names = course_on(campus), threading.Event(), []
    [ada] = teacher.enrol("ada")
    ada.submit(WRONG)
    teacher.score("ada", "relu", 3)

    def load():
        for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
            batch = [uuid.uuid4().hex for _ in range(4)]
            teacher.import_class(*(work(name, SOURCES[number % 3]) for name in batch))
            names.extend(batch)
            teacher.grades(*names[-12:-8])  # so that some work is always queued

    file, folder = tmp_path / "backup", tmp_path / "restored"
    folder.mkdir()
    restored = Campus(folder, campus.url and request.getfixturevalue("postgres").new_database())
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load)
        try:
            until(lambda: len(names) >= 20 or loading.done())
            before = {"ada", *names}
            if campus.url:
                subprocess.run(
                    [outside.program("pg_dump"), "--format=custom", f"--file={file}", campus.url], check=True
                )
            else:
                assert campus.run("backup", file).returncode == 0
        finally:
            stop.set()
        loading.result()
    if campus.url:
        command = [
            outside.program("pg_restore"),
            "--single-transaction",
            "--no-owner",
            f"--dbname={restored.url}",
            file,
        ]
        subprocess.run(command, check=True)
    else:
        assert restored.run("restore", file).returncode == 0

    with restored:
        restored.serve()
        successor = Person(restored.channel, teacher.token)
        kept = [grade.student.id for grade in successor.gradebook()]
        assert before <= set(kept)
        assert successor.grades(*kept) == teacher.grades(*kept)
        assert Person(restored.channel, ada.token).result().score == 7
