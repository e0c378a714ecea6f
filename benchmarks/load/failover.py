"""Two replicas and two workers on PostgreSQL, of which one each is killed midway. Also what a submission costs."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

import psutil
import psycopg
from benchmarks.figures import duration, table
from benchmarks.load.callers import calling, crowd, submitting
from benchmarks.load.postgres import Postgres
from benchmarks.load.site import Site, Student, cpu_seconds

from layerlab_server.course import heartbeats
from layerlab_server.course.database import Database

SUBMITS_A_SECOND, NOTEBOOKS = 10, 50
_IDLE_SECONDS = 5
_WRITTEN = """
    SELECT (pg_current_wal_lsn() - '0/0')::float, sum(pg_total_relation_size(relid))::float
    FROM pg_stat_user_tables WHERE schemaname = 'public'
"""


def run(seconds: int) -> Iterator[str]:
    if not (initdb := shutil.which("initdb")):
        raise SystemExit("failover needs PostgreSQL's initdb on PATH. Debian has it in /usr/lib/postgresql/*/bin.")
    with Postgres(initdb) as postgres, Site(postgres.url()) as site:
        servers, workers = [site.serve("--no-worker") for _ in range(2)], [site.work()]
        with closing(Database(postgres.folder, postgres.url())) as database, database.reading() as connection:
            [doomed] = heartbeats.alive(connection)
        workers.append(site.work())
        students = site.enrol(SUBMITS_A_SECOND * seconds)
        parts = {"Servers": servers, "Workers": workers, "PostgreSQL": [psutil.Process(postgres.pid)]}
        receipts: Counter[str] = Counter()
        yield from _costs(parts, postgres, students[::2], seconds / 2, receipts)

        links = [student.link for student in students[:NOTEBOOKS]]
        with crowd(
            (submitting, students, seconds),
            (calling, "Forward", links, 0.5, seconds),
            (calling, "large Forward", links[:2], 1, seconds),
            (calling, "check", links, 10, seconds),
        ) as tally:
            time.sleep(seconds / 2)
            _kill_at_work(workers[0], doomed, postgres)
            servers[0].kill()
        taken_over = sum(map(int, re.findall(r"taking over (\d+)", site.log())))
        print(f"With a replica and a worker killed. The other worker took over {taken_over} of its submissions:\n")
        yield from tally.report()
        yield from site.audit(students, receipts + tally.receipts)


def _kill_at_work(worker: psutil.Process, name: str, postgres: Postgres) -> None:
    holding = "SELECT 1 FROM dbos.workflow_status WHERE status = 'PENDING' AND executor_id = %s"
    end = time.monotonic() + 5
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        while not connection.execute(holding, [name]).fetchall() and time.monotonic() < end:
            time.sleep(0.005)
        worker.kill()


def _costs(
    parts: Mapping[str, Sequence[psutil.Process]],
    postgres: Postgres,
    students: Sequence[Student],
    seconds: float,
    receipts: Counter[str],
) -> Iterator[str]:
    def spent() -> list[float]:
        with psycopg.connect(postgres.url()) as connection:
            written = connection.execute(_WRITTEN).fetchall()[0]
        return [*(sum(map(cpu_seconds, group)) for group in parts.values()), *written]

    start = spent()
    time.sleep(_IDLE_SECONDS)
    rested = spent()
    with crowd((submitting, students, seconds)) as tally:
        pass
    *busy, logged, stored = [(after - before) / len(students) for before, after in zip(rested, spent(), strict=True)]
    receipts += tally.receipts
    print("Submissions alone:\n")
    yield from tally.report()
    rows = [
        [name, duration(busy[index]), f"{(rested[index] - start[index]) / _IDLE_SECONDS:.1%} of a core"]
        for index, name in enumerate(parts)
    ]
    table(["Processor time", "For each submission", "When idle"], rows)
    print(f"Each wrote {logged / 1024:.0f} KiB of write-ahead log, and takes {stored / 1024:.0f} KiB in the tables.\n")
