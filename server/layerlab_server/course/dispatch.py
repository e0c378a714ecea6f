"""Putting gradings on the DBOS queues, in the transaction that creates them."""

from collections.abc import Sequence

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from layerlab_server.course.database import Database, refusing
from layerlab_server.course.tables import gradings

APPLICATION = "layerlab"
VERSION = "1"  # of the workflow's arguments; by default DBOS would strand queued work at every upgrade
WORKFLOW = "grade"
LIVE, BULK = "live", "bulk"
# A workflow costs several milliseconds, which imports and regrades share out.
BATCH = 20


class Dispatcher:
    def __init__(self, database: Database) -> None:
        with refusing():
            DBOS.migrate(database.url.render_as_string(hide_password=False))
        self.client = DBOSClient(
            system_database_engine=database.engine,
            application_name=APPLICATION,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
            lazy=True,
        )

    def add(
        self,
        connection: sa.Connection,
        submission_ids: Sequence[int],
        *,
        submitter: int | None = None,
        regrade_id: int | None = None,
    ) -> None:
        """`submitter` is the member who is waiting for the marks, if one is."""
        if submission_ids:
            rows = [{"submission_id": i, "regrade_id": regrade_id, "starts": 0, "done": False} for i in submission_ids]
            self.enqueue(
                connection, sorted(connection.scalars(gradings.insert().returning(gradings.c.id), rows)), submitter
            )

    def enqueue(self, connection: sa.Connection, grading_ids: Sequence[int], submitter: int | None) -> None:
        options = EnqueueOptions(workflow_name=WORKFLOW, queue_name=BULK, app_version=VERSION)
        if submitter is not None:
            options.update({"queue_name": LIVE, "queue_partition_key": str(submitter)})
        for start in range(0, len(grading_ids), BATCH):
            self.client.enqueue_in_transaction(connection, options, grading_ids[start : start + BATCH], submitter)
