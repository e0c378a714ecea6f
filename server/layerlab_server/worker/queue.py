"""The worker: takes batches from the DBOS queues, and takes over those of workers that have died."""

import itertools
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from layerlab_server.course import bell, dispatch, heartbeats
from layerlab_server.course.data_folder import private_file
from layerlab_server.course.database import Database, refusing
from layerlab_server.course.dispatch import BULK, LIVE, Dispatcher
from layerlab_server.errors import Refusal
from layerlab_server.worker.batch import Batches
from layerlab_server.worker.grader import Grader

HAND_BACK_SECONDS = 5

log = logging.getLogger(__name__)


class Worker:
    """DBOS is global, so a process has at most one of these at a time."""

    def __init__(
        self, database: Database, dispatcher: Dispatcher, grader: Grader, saved: Callable[[], None] = lambda: None
    ) -> None:
        self._database, self._client, self._grader = database, dispatcher.client, grader
        self._batches = Batches(database, dispatcher, grader, saved)
        self._running: list[str | None] = []  # workflows' ids; one that was taken over and came back is there twice
        self._unaccounted: set[str] = set()

    @contextmanager
    def working(self) -> Iterator[None]:
        with ExitStack() as stack:
            file = self._database.file
            self._name = stack.enter_context(_local_name(file.parent)) if file else uuid.uuid4().hex
            self._beat()
            stack.callback(self._leave)
            engine = self._database.new_engine()
            stack.callback(engine.dispose)
            config = DBOSConfig(
                name=dispatch.APPLICATION,
                application_version=dispatch.VERSION,
                executor_id=self._name,
                system_database_url=self._database.url.render_as_string(),
                system_database_engine=engine,
                serializer=DBOSPortableJSONSerializer(),
                run_migrations=False,
                notification_listener_polling_interval_sec=0.1,  # DBOS waits this long when it is destroyed
                log_level="CRITICAL",  # we log a failed workflow, and a database that is away, in one line
            )
            stack.callback(DBOS.destroy, destroy_registry=True)
            with refusing():
                self._launch(config)
            for duty in [self._keep_up] if file else [self._keep_up, self._listen]:
                thread = threading.Thread(target=duty, daemon=True)
                thread.start()
                stack.callback(thread.join, HAND_BACK_SECONDS)
            stack.callback(self._stop)
            log.info("grading in %d slots, isolated by %s", self._grader.slots, self._grader.mode)
            yield

    def wake(self, queue: str) -> None:
        if not self._batches.stopping.is_set():
            DBOS.wake_queue(queue)

    def _launch(self, config: DBOSConfig) -> None:
        DBOS(config=config)

        # One step is enough: our own tables say what is done, and count the starts.
        @DBOS.step()
        def run_batch(ids: list[int], submitter: int | None) -> None:
            self._batches.run(ids, submitter)

        @DBOS.workflow(name=dispatch.WORKFLOW, max_recovery_attempts=None)
        def grade(ids: list[int], submitter: int | None) -> None:
            self._running.append(DBOS.workflow_id)
            try:
                run_batch(ids, submitter)
                # DBOS polls slowly, to stay cheap when idle, and frees this seat only after we return.
                threading.Timer(0.01, self.wake, [BULK if submitter is None else LIVE]).start()
            finally:
                self._running.remove(DBOS.workflow_id)

        # A student's submissions run one at a time, so that no one student can fill the slots.
        slots = self._grader.slots
        self._client.register_queue(
            LIVE, worker_concurrency=2 * slots + 2, partition_concurrency=1, polling_interval_sec=0.25
        )
        self._client.register_queue(BULK, worker_concurrency=slots + 2, polling_interval_sec=1)
        DBOS.launch()
        self.wake(BULK)

    def _stop(self) -> None:
        self._batches.stopping.set()
        deadline = time.monotonic() + HAND_BACK_SECONDS
        while self._running and time.monotonic() < deadline:
            time.sleep(0.01)

    def _beat(self) -> set[str]:
        with self._database.writing() as connection:
            heartbeats.beat(connection, self._name)
            return set(heartbeats.alive(connection))

    def _leave(self) -> None:
        with suppress(Refusal), self._database.writing() as connection:
            heartbeats.leave(connection, self._name)

    def _listen(self) -> None:
        bell.listen(self._database, self.wake, self._batches.stopping)

    def _keep_up(self) -> None:
        steady = True
        while not self._batches.stopping.is_set():
            try:
                alive = self._beat()
                if steady:  # after an outage, the others get a moment to be heard again
                    with refusing():
                        self._sweep(alive)
                steady = True
            except Refusal:  # already logged
                steady = False
            except Exception as failure:
                log.warning("could not sweep the queue: %r", failure)
            self._batches.stopping.wait(heartbeats.BEAT_SECONDS)

    def _sweep(self, alive: set[str]) -> None:
        """Looks after this worker's workflows and, if it is the first by name, those of the dead."""
        others = alive - {self._name}
        first = self._name == min(alive)
        found = self._client.list_workflows(
            status=["PENDING", "ERROR", "SUCCESS"],
            executor_id=None if first else self._name,
            load_input=False,
            limit=5000,
        )
        ours = [workflow for workflow in found if workflow.executor_id not in others]
        pending = {workflow.workflow_id: workflow.executor_id for workflow in ours if workflow.status == "PENDING"}
        # One of our own that is not running at two sweeps in a row was dropped, as happens on a full disk.
        idle = pending.keys() - set(self._running)
        lost = [key for key in idle if pending[key] != self._name or key in self._unaccounted]
        self._unaccounted = idle - set(lost)
        if lost:
            log.warning("taking over %d interrupted batches", len(lost))
            self._client.resume_workflows(lost)
            self.wake(BULK)
        for workflow in ours:
            if workflow.status == "ERROR":
                log.error("a batch failed, and is queued again: %r", workflow.error)
                self._client.rewind_workflow(workflow.workflow_id)
        if finished := [workflow.workflow_id for workflow in ours if workflow.status == "SUCCESS"]:
            self._client.delete_workflows(finished)


@contextmanager
def _local_name(folder: Path) -> Iterator[str]:
    """The first name that no live process holds. DBOS resumes that name's jobs at once, with no wait for silence."""
    import fcntl  # a worker runs only on Linux, but this module is imported elsewhere

    for number in itertools.count():
        with private_file(folder / f"worker-{number}.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield f"local-{number}"
            return
