"""Joins the database, the worker and the Course service. Each is imported and started only when first needed."""

import gc
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from layerlab_server.errors import Refusal
from layerlab_server.rpc.auth import Authenticator, Metadata

if TYPE_CHECKING:
    from layerlab_server.course.database import Database
    from layerlab_server.course.dispatch import Dispatcher
    from layerlab_server.course.watcher import Watcher
    from layerlab_server.rpc.course import CourseServicer
    from layerlab_server.worker.grader import Grader
    from layerlab_server.worker.queue import Worker

log = logging.getLogger(__name__)


class Backend:
    def __init__(
        self,
        data_dir: Path,
        database_url: str | None = None,
        *,
        worker: bool = True,
        slots: int | None = None,
        operator_token: str | None = None,
        link: Callable[[str], str],
    ) -> None:
        """`link` makes an invitation link of a token. `operator_token` is staff of a default course."""
        self._data_dir, self._database_url, self._link = data_dir, database_url, link
        self._wants_worker, self._slots = worker, slots
        self._authenticator = Authenticator(self._opened, operator_token)
        self._lock = threading.RLock()
        self._closing = ExitStack()
        self._closed = False
        self._database: Database | None = None
        self._watcher: Watcher | None = None
        self._servicer: CourseServicer | None = None
        self._grader: Future[Grader] | None = None
        self._worker: Worker | None = None

    def start(self) -> None:
        self.course_servicer()

    def authenticate(self, metadata: Metadata) -> None:
        self._authenticator.anyone(metadata)

    def course_servicer(self) -> "CourseServicer":
        with self._lock:
            if self._servicer is None:
                with _collector_paused():
                    self._servicer = self._start_course()
            return self._servicer

    def require_worker(self) -> None:
        if self._grader and isinstance(refusal := self._grader.exception(), Refusal):
            from layerlab_server.course import heartbeats

            with self._opened().reading() as connection:
                if not heartbeats.alive(connection):
                    raise Refusal(refusal.code, refusal.reason, refusal.message)

    def wake(self, queue: str) -> None:
        if self._worker:
            self._worker.wake(queue)
        else:
            from layerlab_server.course import bell

            bell.ring(self._opened(), queue)

    def stop_waiting(self) -> None:
        if self._watcher:
            self._watcher.stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.stop_waiting()
            self._closing.close()

    def _opened(self) -> "Database":
        with self._lock:
            if self._closed:
                raise Refusal("UNAVAILABLE", "STOPPING", "The server is stopping.")
            if self._database is None:
                from layerlab_server.course.database import Database

                self._database = Database(self._data_dir, self._database_url)
                self._closing.callback(self._database.close)
            return self._database

    def _start_course(self) -> "CourseServicer":
        if self._wants_worker and self._grader is None and not self._closed:
            self._grader = self._start_grader()

        from layerlab_server.course.dispatch import Dispatcher
        from layerlab_server.course.watcher import Watcher
        from layerlab_server.rpc.course import CourseServicer

        database = self._opened()
        dispatcher, self._watcher = Dispatcher(database), Watcher(database)
        if self._grader:
            self._start_worker(self._grader, dispatcher, self._watcher)
        return CourseServicer(database, dispatcher, self._watcher, self._authenticator, self, self._link)

    def _start_grader(self) -> "Future[Grader]":
        """Its processes start while this one imports the rest and opens the database."""
        from layerlab_server.worker.grader import Grader

        stack = self._closing.enter_context(ExitStack())
        starter = self._closing.enter_context(ThreadPoolExecutor(1, "grader"))
        return starter.submit(stack.enter_context, Grader(self._slots))

    def _start_worker(self, starting: "Future[Grader]", dispatcher: "Dispatcher", watcher: "Watcher") -> None:
        from layerlab_server.worker.queue import Worker

        try:
            grader = starting.result()
        except Refusal as refusal:
            log.warning("not grading: %s", refusal)
            return
        worker = Worker(self._opened(), dispatcher, grader, watcher.look_now)
        self._closing.enter_context(worker.working())
        self._worker = worker


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing SQLAlchemy and DBOS makes many objects, which all stay: to search them for garbage is time lost."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
