import os
import stat
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from click.testing import CliRunner

import layerlab
from course.campus import RIGHT, Campus, Person, refused, work
from layerlab_server.cli import last_serve, main
from layerlab_server.course.database import Database, _postgresql_url
from layerlab_server.course.tables import metadata
from layerlab_server.errors import Refusal
from layerlab_server.settings import Settings
from layerlab_server.worker.turns import Turns
from servers import until


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def test_the_migrations_give_the_schema_that_the_code_expects(campus):
    with campus.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, metadata) == []


def test_a_database_from_a_newer_version_is_left_alone(campus):
    with campus.database.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Refusal, match="newer layerlab"):
        Database(campus.data_dir, campus.url)


@pytest.mark.parametrize("url", ["mysql://user:secret@host/db", "secret", "postgresql://user:secret@host:port/db"])
def test_a_bad_database_url_is_refused_without_repeating_it(tmp_path, url):
    result = run("token", "list", "--data-dir", tmp_path, "--database-url", url)
    assert (result.exit_code, "postgresql://user@host/name" in result.output) == (2, True)
    assert "secret" not in result.output


def test_a_password_can_come_from_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYERLAB_DATABASE_PASSWORD_FILE", str(tmp_path / "password"))
    with pytest.raises(Refusal, match="Cannot read LAYERLAB_DATABASE_PASSWORD_FILE"):
        _postgresql_url("postgresql://user@db/name")
    (tmp_path / "password").write_bytes(b"p@ss/word\r\n")
    assert _postgresql_url("postgres://user@db/name").password == "p@ss/word"


@pytest.mark.parametrize("running", ["sqlite"], indirect=True)
def test_only_the_owner_can_read_the_data(running):
    running.new_course().GetCaller()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (running.data_dir, *running.data_dir.glob("*.sqlite*"))]
    assert modes == [0o700, 0o600, 0o600, 0o600]


def test_tokens_are_created_listed_and_revoked(running):
    def token(*arguments):
        return run("token", *arguments, "--port", running.port, *running.settings)

    link = token("create", "grace", "--course", "ml 101").stdout.strip()
    secret = link.partition("//")[2].partition("@")[0]
    token("create", "grace")
    assert Person(running.channel, secret).GetCaller().course == "ml 101"
    listed = [line.split()[0::2] for line in token("list").stdout.splitlines() if line.endswith("grace")]
    assert [row[1] for row in listed] == ["staff", "compute"]
    assert not running.stored(secret)
    assert secret not in running.log()

    assert "several tokens" in token("revoke", "grace").output
    assert token("revoke", listed[0][0]).exit_code == 0
    with refused("UNAUTHENTICATED", "revoked"):
        Person(running.channel, secret).GetCaller()
    assert [token("revoke", "grace").exit_code for _ in range(2)] == [0, 2]


def test_a_server_on_postgresql_is_not_given_a_token_in_sqlite(tmp_path):
    last_serve.record(Settings(tmp_path, "postgresql://user:secret@db/name"))
    result = run("token", "create", "ada", "--data-dir", tmp_path)
    assert (result.exit_code, "Give the same --database-url" in result.output) == (2, True)
    assert [b"secret" in path.read_bytes() for path in tmp_path.iterdir()] == [False]

    (tmp_path / "address.json").write_text('{"port": 4321, "tls_cert": null}')  # which does not name the database
    assert ":4321" in run("token", "create", "ada", "--data-dir", tmp_path).stdout


def test_a_damaged_record_of_the_address_is_explained(tmp_path):
    (tmp_path / "address.json").touch()
    assert "address.json is damaged" in run("token", "list", "--data-dir", tmp_path).output


def test_restore_never_overwrites_and_refuses_a_damaged_backup(tmp_path):
    old, new, backup = tmp_path / "old", tmp_path / "new", tmp_path / "backup.zip"
    assert "holds no database" in run("backup", backup, "--data-dir", old).output
    link = run("token", "create", "ada", "--public-host", "lab.example.edu", "--data-dir", old).stdout
    assert "not a backup" in run("backup", old / "layerlab.sqlite", "--data-dir", old).output
    assert run("backup", backup, "--data-dir", old).exit_code == 0
    assert os.name != "posix" or stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "already holds a database" in run("restore", backup, "--data-dir", old).output

    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-300])
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("layerlab.sqlite", "")
    for bad in ("cut.zip", "other.zip"):
        assert "Could not restore" in run("restore", tmp_path / bad, "--data-dir", new).output
    assert not list(new.iterdir())

    assert run("restore", backup, "--data-dir", new).exit_code == 0
    assert "ada" in run("token", "list", "--data-dir", new).output
    again = run("token", "create", "bo", "--public-host", "lab.example.edu", "--data-dir", new).stdout
    assert again.partition("@")[2] == link.partition("@")[2]  # the same certificate


def test_without_a_sandbox_grading_is_refused_and_the_rest_works(tmp_path):
    without = {**os.environ, "LAYERLAB_SANDBOX": "none"}
    with Campus(tmp_path) as campus:
        campus.serve(env=without)
        teacher = campus.new_course()
        teacher.publish()
        with refused("FAILED_PRECONDITION"):
            teacher.hand_in(RIGHT)
        with refused("FAILED_PRECONDITION"):
            teacher.import_class(work("ada", RIGHT))
        with layerlab.connect(f"127.0.0.1:{campus.port}") as lab:
            assert lab.forward(layerlab.ReLU(), [-1.0, 2.0]).tolist() == [0, 2]
        assert campus.work(env=without).wait() == 2


def test_live_work_goes_ahead_and_a_suspect_runs_alone():
    turns, order, running = Turns(2), [], set()
    release = threading.Event()

    def take(name, **how):
        with turns.take(**how):
            order.append((name, set(running)))
            running.add(name)
            release.wait()
            running.remove(name)

    with ThreadPoolExecutor(4) as pool:
        with turns.take(urgent=False), turns.take(urgent=False):
            line = [("bulk", False, False), ("suspect", True, True), ("live", True, False)]
            for place, (name, urgent, alone) in enumerate(line, 1):
                pool.submit(take, name, urgent=urgent, alone=alone)
                until(lambda place=place: len(turns._line) == place)
        until(lambda: order)
        assert order == [("suspect", set())]
        release.set()
    assert all("suspect" not in beside for _, beside in order)
