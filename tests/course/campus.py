"""Real servers and workers on one database, and people who call them through the plain gRPC stubs."""

import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest
import sqlalchemy as sa
from benchmarks.load.postgres import free_port

import outside
from layerlab.v1 import course_pb2, course_pb2_grpc
from layerlab.v1 import gradebook_pb2 as pb
from layerlab.v1.assignment_pb2 import SourceFile, Task
from layerlab.v1.check_pb2 import Exercise
from layerlab_server.course import roster, tokens
from layerlab_server.course.database import Database
from learner_code import RELU, TANH
from servers import until

PATIENCE = 120
DATABASES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
COMMAND = [sys.executable, "-c", "from layerlab_server.cli import main; main()"]
FRAGILE_COMMAND = [sys.executable, str(Path(__file__).with_name("fragile_server.py"))]

RIGHT = RELU + TANH  # 10 of 10
HALF_RIGHT = RELU + TANH.replace("(1 - self.y**2)", "(1 + self.y**2)")  # 6 + 2
WRONG = RELU.replace("maximum", "minimum").replace("> 0", "< 0") + TANH  # 0 + 4
UNREADABLE = b"\x00\xff\xfe not text \x00"


def task(layer, points):
    weights = {"output": 1, "grad_input": 1, "robustness": 0}
    return Task(points=points, exercise=Exercise(layer=layer), weights=weights)


def assignment(tasks=None, **policies):
    return pb.Assignment(id="hw1", tasks=tasks or [task("relu", 6), task("tanh", 4)], **policies)


def files(source):
    return [SourceFile(path="hw1.py", content=source if isinstance(source, bytes) else source.encode())]


def work(student, source, **details):
    return course_pb2.ImportedWork(student=pb.Member(id=student), files=files(source), **details)


def from_now(**delta):
    return {"seconds": round(time.time() + delta.get("days", 0) * 86400 + delta.get("hours", 0) * 3600)}


@contextmanager
def refused(code, saying=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code, caught.value.details()
    assert saying in caught.value.details()


class Person:
    """`person.Submit(assignment_id=...)` makes that call with their token."""

    def __init__(self, channel, token):
        self.channel, self.token = channel, token

    def __getattr__(self, method):
        def call(**fields):
            stub = getattr(course_pb2_grpc.CourseServiceStub(self.channel), method)
            metadata = [("authorization", f"Bearer {self.token}")] if self.token else []
            request = getattr(course_pb2, f"{method}Request")(**fields)
            return stub(request, metadata=metadata, timeout=PATIENCE, wait_for_ready=True)

        return call

    def enrol(self, *names, role=pb.ROLE_STUDENT):
        reply = self.AddMembers(members=[pb.Member(id=name, role=role) for name in names])
        return [Person(self.channel, invitation.token) for invitation in reply.invitations]

    def publish(self, tasks=None, **policies):
        return self.PublishAssignment(assignment=assignment(tasks, **policies))

    def hand_in(self, source, **fields):
        """Does not wait for the marks."""
        return self.Submit(assignment_id="hw1", files=files(source), wait={}, **fields).submission

    def graded(self, submission):
        def finished():
            found = self.GetSubmission(submission_id=submission.id, wait={"seconds": 20}).submission
            return found.result.status != pb.GRADE_STATUS_QUEUED and found

        return until(finished)

    def submit(self, source, **fields):
        return self.graded(self.hand_in(source, **fields))

    def import_class(self, *works):
        return self.ImportSubmissions(assignment_id="hw1", works=works)

    def grades(self, *students):
        """Waits for all of them, and gives each one's result by name."""
        found = {}

        def all_found():
            reply = self.AwaitGrades(assignment_id="hw1", students=set(students) - found.keys())
            found.update((grade.student.id, grade.result) for grade in reply.grades)
            return len(found) == len(students)

        until(all_found)
        return found

    def result(self, student=""):
        return self.GetGrade(assignment_id="hw1", student=student).grade.result

    def gradebook(self):
        return list(self.ListGrades(assignment_id="hw1", with_reports=True, page_size=1000).grades)

    def score(self, student, task, score, reason="checked by hand"):
        return self.SetScores(
            assignment_id="hw1", scores=[pb.Score(student=student, task=task, score=score, reason=reason)]
        )

    def regrade(self, **fields):
        handle = self.StartRegrade(assignment_id="hw1", **fields).regrade_id
        return until(lambda: (reply := self.GetRegrade(regrade_id=handle)).done == reply.total and reply)


class Campus:
    def __init__(self, folder, url=None, data_dir=None):
        self.folder, self.url, self.data_dir = folder, url, data_dir or folder / "data"
        self.port, self.processes = free_port(), []
        self.settings = ["--data-dir", str(self.data_dir), *(["--database-url", url] if url else [])]
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
        options += [(f"grpc.{which}_reconnect_backoff_ms", 100) for which in ("initial", "max")]
        self.channel = grpc.insecure_channel(f"127.0.0.1:{self.port}", options)

    def __enter__(self):
        self.database = Database(self.data_dir, self.url)
        return self

    def __exit__(self, *_):
        self.channel.close()
        for process in self.processes:
            process.kill()
            process.wait()
        self.database.close()
        print(self.log())

    def log(self):
        return "".join(path.read_text() for path in self.folder.glob("log"))

    def start(self, *arguments, command=COMMAND, env=None):
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen([*command, *arguments, *self.settings], stdout=log, stderr=log, env=env)
        self.processes.append(process)
        return process

    def serve(self, *arguments, **details):
        return self.start("serve", "--port", str(self.port), "--slots", "2", *arguments, **details)

    def work(self, **details):
        return self.start("worker", "--slots", "1", **details)

    def run(self, *arguments):
        return subprocess.run([*COMMAND, *map(str, arguments), *self.settings], capture_output=True, text=True)

    def new_course(self):
        """Gives its instructor."""
        with self.database.writing() as connection:
            member_id = roster.appoint(connection, uuid.uuid4().hex, "teacher").member_id
            return Person(self.channel, *tokens.issue(connection, [("teacher", member_id)]))

    def link(self, person):
        return f"layerlab://{person.token}@127.0.0.1:{self.port}?tls=0"

    def query(self, statement):
        with self.database.reading() as connection:
            return connection.execute(sa.text(statement)).all()

    def stored(self, text):
        """Whether a dump of PostgreSQL holds this text, or any byte of SQLite's files does."""
        if self.url:
            dump = subprocess.check_output([outside.program("pg_dump"), self.url], text=True)
            return text in dump or text.encode().hex() in dump
        # In another process, since closing one of the files here would drop this one's locks on it.
        return subprocess.run(["grep", "-rqF", text, self.data_dir]).returncode == 0
